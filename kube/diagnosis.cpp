#include "kube/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/log.h"
#include "kube/kinds.h"
#include "kube/readiness.h"

namespace k8slab {
namespace {

constexpr std::size_t most_lines = 10;

/// Empty for a pod that is ready or done.
std::string trouble_of(const Json& pod) {
  if (text_at(pod, "/status/phase") == "Succeeded") return {};
  for (const auto& container : container_statuses(pod)) {
    const auto reason = text_at(container, "/state/waiting/reason");
    if (!reason.empty()) return trim(reason + " " + text_at(container, "/state/waiting/message"));
    const auto code = text_at(container, "/state/terminated/exitCode");
    if (!code.empty() && code != "0") return fmt::format("{} exited with code {}", text_at(container, "/name"), code);
  }
  return unmet_condition(pod, "PodScheduled").value_or(unmet_condition(pod, "Ready").value_or(""));
}

Json items_at(const KubeClient& api, const std::string& path) {
  return field_at(Json::parse(api.call("GET", path)), "/items");
}

struct Workload {
  std::string space;
  std::string name;

  /// Its pods and ReplicaSets are named after it, cut to leave room for their own suffix.
  bool owns(const std::string& other) const {
    return name.empty() || other == name || other.starts_with((name + "-").substr(0, 57));
  }
  bool is_held_back_by(const Json& pod) const {
    return text_at(pod, "/metadata/namespace") == space && owns(text_at(pod, "/metadata/name")) && !is_leaving(pod) &&
           !trouble_of(pod).empty();
  }
};

std::string warnings_of(const KubeClient& api, const Workload& workload, const Json& pods) {
  std::set<std::string> present;
  for (const auto& pod : pods) present.insert(text_at(pod, "/metadata/uid"));
  Strings lines;
  for (const auto& event :
       items_at(api, "/api/v1/namespaces/" + workload.space + "/events?fieldSelector=type%3DWarning")) {
    const std::string kind = text_at(event, "/involvedObject/kind");
    const std::string subject = text_at(event, "/involvedObject/name");
    if (!workload.owns(subject) || (kind == "Pod" && !present.contains(text_at(event, "/involvedObject/uid"))))
      continue;
    lines.push_back(
        fmt::format("event of {} {}: {}: {}", kind, subject, text_at(event, "/reason"), text_at(event, "/message")));
  }
  return tail(join(lines, "\n"), most_lines);
}

/// The status of the first container that holds the pod back and has ever run; null if there is none.
Json container_in_the_way(const Json& pod) {
  for (const auto& container : container_statuses(pod)) {
    const bool never_ran =
        field_at(container, "/state").contains("waiting") && field_at(container, "/lastState").empty();
    if (!never_ran && text_at(container, "/ready") != "true" && text_at(container, "/state/terminated/exitCode") != "0")
      return container;
  }
  return nullptr;
}

std::string log_of(const KubeClient& api, const Json& pod, const Json& container, std::size_t lines) {
  return tail(
      api.call("GET", fmt::format("/api/v1/namespaces/{}/pods/{}/log?container={}&tailLines={}&limitBytes=16384",
                                  text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name"),
                                  text_at(container, "/name"), most_lines)),
      lines);
}

}  // namespace

Json container_statuses(const Json& pod) {
  Json statuses = Json::array();
  for (const char* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const auto& status : field_at(pod, list)) statuses.push_back(status);
  }
  return statuses;
}

Strings pod_in_the_way(const KubeClient& api, const std::string& space, const std::string& name) {
  Strings lines;
  try {
    for (const auto& pod : items_at(api, "/api/v1/namespaces/" + space + "/pods")) {
      if (!Workload{space, name}.is_held_back_by(pod)) continue;
      const Json container = container_in_the_way(pod);
      const auto restarts = parse_unsigned(text_at(container, "/restartCount")).value_or(0);
      lines.push_back(fmt::format("pod {}{}: {}", text_at(pod, "/metadata/name"),
                                  restarts == 0 ? "" : ", " + counted(restarts, "restart"), trouble_of(pod)));
      if (const auto log = container.is_null() ? "" : log_of(api, pod, container, 1); !log.empty())
        lines.push_back("its log ends: " + log);
      break;
    }
  } catch (const Error& error) {
    log_debug(error.message);
  }
  return lines;
}

std::string diagnose(const KubeClient& client, const std::string& space, const std::string& name) {
  // After Ctrl-C, nobody wants to wait for an API that does not answer.
  const KubeClient api = is_interrupted() ? client.with_patience(Duration(0)) : client;
  Strings sections;
  try {
    Json pods = items_at(api, "/api/v1/pods");
    Strings lines;
    for (const auto& pod : pods) {
      if (trouble_of(pod).empty()) continue;
      lines.push_back(fmt::format("pod {}/{}: {}", text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name"),
                                  trouble_of(pod)));
    }
    sections.push_back(tail(join(lines, "\n")));

    if (!space.empty()) {
      const Workload workload{space, name};
      sections.push_back(warnings_of(api, workload, pods));
      const auto failing = std::ranges::find_if(pods, [&](const Json& pod) { return workload.is_held_back_by(pod); });
      if (const Json container = failing == pods.end() ? Json() : container_in_the_way(*failing);
          !container.is_null()) {
        sections.push_back(fmt::format("the log of {} in {} ends:\n{}", text_at(container, "/name"),
                                       text_at(*failing, "/metadata/name"),
                                       log_of(api, *failing, container, most_lines)));
      }
    }
  } catch (const Error& error) {
    sections.push_back("no more can be read: " + error.message);
  }
  std::erase(sections, "");
  return join(sections, "\n");
}

}  // namespace k8slab
