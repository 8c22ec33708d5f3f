#include "kube/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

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
  bool owns(const std::string& other) const { return other == name || other.starts_with((name + "-").substr(0, 57)); }
};

std::string warnings_of(const KubeClient& api, const Workload& workload) {
  Strings lines;
  for (const auto& event :
       items_at(api, "/api/v1/namespaces/" + workload.space + "/events?fieldSelector=type%3DWarning")) {
    const std::string subject = text_at(event, "/involvedObject/name");
    if (!workload.owns(subject)) continue;
    lines.push_back(fmt::format("event of {} {}: {}: {}", text_at(event, "/involvedObject/kind"), subject,
                                text_at(event, "/reason"), text_at(event, "/message")));
  }
  return tail(join(lines, "\n"), most_lines);
}

/// Empty if none of the containers that hold the pod back has ever run.
std::string log_of(const KubeClient& api, const Json& pod) {
  for (const auto& container : container_statuses(pod)) {
    const bool never_ran =
        field_at(container, "/state").contains("waiting") && field_at(container, "/lastState").empty();
    if (never_ran || text_at(container, "/ready") == "true" || text_at(container, "/state/terminated/exitCode") == "0")
      continue;
    const std::string name = text_at(pod, "/metadata/name");
    const std::string log = api.call(
        "GET", fmt::format("/api/v1/namespaces/{}/pods/{}/log?container={}&tailLines={}&limitBytes=16384",
                           text_at(pod, "/metadata/namespace"), name, text_at(container, "/name"), most_lines));
    return fmt::format("the log of {} in {} ends:\n{}", text_at(container, "/name"), name, tail(log, most_lines));
  }
  return {};
}

}  // namespace

Json container_statuses(const Json& pod) {
  Json statuses = Json::array();
  for (const char* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const auto& status : field_at(pod, list)) statuses.push_back(status);
  }
  return statuses;
}

std::string diagnose(const KubeClient& api, const std::string& space, const std::string& name) {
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
      sections.push_back(warnings_of(api, workload));
      const auto failing = std::ranges::find_if(pods, [&](const Json& pod) {
        return text_at(pod, "/metadata/namespace") == workload.space && workload.owns(text_at(pod, "/metadata/name")) &&
               !trouble_of(pod).empty();
      });
      if (failing != pods.end()) sections.push_back(log_of(api, *failing));
    }
  } catch (const Error& error) {
    sections.push_back("no more can be read: " + error.message);
  }
  std::erase(sections, "");
  return join(sections, "\n");
}

}  // namespace k8slab
