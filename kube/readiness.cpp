#include "kube/readiness.h"

#include <fmt/format.h>

#include "kube/diagnosis.h"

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
    const Strings parts = split(path, '/');
    const bool has_namespace = parts.size() > 4 && parts[parts.size() - 4] == "namespaces";
    error.evidence = diagnose(api, has_namespace ? parts[parts.size() - 3] : "", parts.back());
    throw;
  }
}

}  // namespace k8slab
