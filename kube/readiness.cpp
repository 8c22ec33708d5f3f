#include "kube/readiness.h"

#include <fmt/format.h>

namespace k8slab {
namespace {

long count_at(const Json& object, const std::string& pointer) {
  const Json value = field_at(object, pointer);
  return value.is_number() ? value.get<long>() : 0;
}

/// How many pods are to keep their old template for as long as nobody deletes them.
long left_as_they_are(const Json& object, long wanted) {
  if (text_at(object, "/spec/updateStrategy/type") == "OnDelete") return wanted;
  return count_at(object, "/spec/updateStrategy/rollingUpdate/partition");
}

Pending unready_replicas(const Json& object, long wanted, const std::string& updated, const std::string& available) {
  if (count_at(object, "/status/observedGeneration") < count_at(object, "/metadata/generation")) {
    return "its controller has not seen it yet";
  }
  const long current = count_at(object, updated) + left_as_they_are(object, wanted);
  const long ready = std::min(current, count_at(object, available));
  if (ready < wanted) return fmt::format("{} of {} pods are available", ready, wanted);
  // An old pod stays, and counts as available, until its replacement is.
  const long old = count_at(object, "/status/replicas") - current;
  return old > 0 ? Pending(fmt::format("{} of its old pods have not been replaced", old)) : std::nullopt;
}

std::string trouble_of(const Json& pod) {
  for (const char* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const auto& container : field_at(pod, list)) {
      const auto reason = text_at(container, "/state/waiting/reason");
      if (!reason.empty()) return trim(reason + " " + text_at(container, "/state/waiting/message"));
    }
  }
  return unmet_condition(pod, "PodScheduled").value_or(unmet_condition(pod, "Ready").value_or(""));
}

/// One line for each pod that is neither ready nor done, with the reason.
std::string troubled_pods(const KubeClient& api) {
  Strings lines;
  try {
    for (const auto& pod : field_at(Json::parse(api.call("GET", "/api/v1/pods")), "/items")) {
      if (text_at(pod, "/status/phase") == "Succeeded" || trouble_of(pod).empty()) continue;
      lines.push_back(fmt::format("pod {}/{}: {}", text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name"),
                                  trouble_of(pod)));
    }
  } catch (const Error& error) {
    lines.push_back("the pods cannot be listed: " + error.message);
  }
  return tail(join(lines, "\n"));
}

}  // namespace

Pending unmet_condition(const Json& object, const std::string& type) {
  for (const auto& condition : field_at(object, "/status/conditions")) {
    if (text_at(condition, "/type") != type) continue;
    if (text_at(condition, "/status") == "True") return std::nullopt;
    return trim(fmt::format("not {}: {}", type, text_at(condition, "/message")));
  }
  return "not " + type + " yet";
}

Pending unready(const Json& object) {
  const auto kind = text_at(object, "/kind");
  if (kind == "Node") return unmet_condition(object, "Ready");
  if (kind == "CustomResourceDefinition") return unmet_condition(object, "Established");
  if (kind == "APIService") return unmet_condition(object, "Available");
  if (kind == "Job") {
    if (!unmet_condition(object, "Failed")) throw Error("the job " + text_at(object, "/metadata/name") + " failed");
    return text_at(object, "/spec/suspend") == "true" ? std::nullopt : unmet_condition(object, "Complete");
  }
  if (kind == "Deployment" || kind == "StatefulSet") {
    return unready_replicas(object, count_at(object, "/spec/replicas"), "/status/updatedReplicas",
                            "/status/availableReplicas");
  }
  if (kind == "DaemonSet") {
    return unready_replicas(object, count_at(object, "/status/desiredNumberScheduled"),
                            "/status/updatedNumberScheduled", "/status/numberAvailable");
  }
  return std::nullopt;
}

void wait_until_ready(const KubeClient& api, const std::string& what, const std::string& path, Duration timeout,
                      const Pending& if_absent) {
  try {
    wait_until(what, timeout, [&]() -> Pending {
      const auto object = api.get(path);
      return object ? unready(*object) : if_absent;
    });
  } catch (Error& error) {
    error.evidence = troubled_pods(api);
    throw;
  }
}

}  // namespace k8slab
