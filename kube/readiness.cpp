#include "kube/readiness.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kube/kinds.h"

namespace k8slab {
namespace {

long count_at(const Json& object, const std::string& pointer) {
  const Json value = field_at(object, pointer);
  return value.is_number() ? value.get<long>() : 0;
}

constexpr const char* not_seen_yet = "its controller has not seen it yet";

/// Whether this status, or condition, was written for an earlier form of the object.
bool is_behind(const Json& status, const Json& object) {
  return field_at(status, "/observedGeneration").is_number() &&
         count_at(status, "/observedGeneration") < count_at(object, "/metadata/generation");
}

/// How many pods are to keep their old template for as long as nobody deletes them.
long left_as_they_are(const Json& object, long wanted) {
  if (text_at(object, "/spec/updateStrategy/type") == "OnDelete") return wanted;
  return count_at(object, "/spec/updateStrategy/rollingUpdate/partition");
}

Pending unready_replicas(const Json& object, long wanted, const std::string& updated, const std::string& available) {
  if (count_at(object, "/status/observedGeneration") < count_at(object, "/metadata/generation")) return not_seen_yet;
  const long current = count_at(object, updated) + left_as_they_are(object, wanted);
  const long ready = std::min(current, count_at(object, available));
  if (ready < wanted) return fmt::format("{} of {} pods are available", ready, wanted);
  // An old pod stays, and counts as available, until its replacement is.
  const long old = count_at(object, "/status/replicas") - current;
  return old > 0 ? Pending(fmt::format("{} of its old pods have not been replaced", old)) : std::nullopt;
}

/// As Helm has it: nothing but its user moves it on, as when a vault must be unsealed.
bool is_held(const Json& object) {
  const std::string kind = full_kind(object);
  return (kind == "Deployment.apps" && text_at(object, "/spec/paused") == "true") ||
         (kind == "StatefulSet.apps" && text_at(object, "/spec/updateStrategy/type") == "OnDelete");
}

Pending unready_by_convention(const Json& object) {
  if (is_behind(field_at(object, "/status"), object)) return not_seen_yet;
  for (const auto& condition : field_at(object, "/status/conditions")) {
    if (text_at(condition, "/type") == "Ready")
      return is_behind(condition, object) ? not_seen_yet : unmet_condition(object, "Ready");
  }
  return std::nullopt;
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
  const std::string kind = full_kind(object);
  if (is_held(object)) return std::nullopt;
  if (kind == "Node") return unmet_condition(object, "Ready");
  if (kind == "CustomResourceDefinition.apiextensions.k8s.io") return unmet_condition(object, "Established");
  if (kind == "APIService.apiregistration.k8s.io") return unmet_condition(object, "Available");
  if (kind == "Pod") {
    const std::string phase = text_at(object, "/status/phase");
    return phase == "Succeeded" || phase == "Failed" ? std::nullopt : unmet_condition(object, "Ready");
  }
  if (kind == "Job.batch") {
    if (!unmet_condition(object, "Failed")) throw Error("the job " + text_at(object, "/metadata/name") + " failed");
    return text_at(object, "/spec/suspend") == "true" ? std::nullopt : unmet_condition(object, "Complete");
  }
  if (kind == "Deployment.apps" || kind == "StatefulSet.apps") {
    return unready_replicas(object, count_at(object, "/spec/replicas"), "/status/updatedReplicas",
                            "/status/availableReplicas");
  }
  if (kind == "DaemonSet.apps") {
    return unready_replicas(object, count_at(object, "/status/desiredNumberScheduled"),
                            "/status/updatedNumberScheduled", "/status/numberAvailable");
  }
  return unready_by_convention(object);
}

Pending stale_status(const Json& pod, const Json& running_pods) {
  const auto is_it = [&](const Json& other) {
    return text_at(other, "/metadata/name") == text_at(pod, "/metadata/name") &&
           text_at(other, "/metadata/namespace") == text_at(pod, "/metadata/namespace");
  };
  const auto found = std::ranges::find_if(running_pods, is_it);
  const Json running = found == running_pods.end() ? Json() : field_at(*found, "/spec/containers");
  for (const auto& container : field_at(pod, "/status/containerStatuses")) {
    const std::string name = text_at(container, "/name");
    if (field_at(container, "/state/running").is_null()) continue;
    if (std::ranges::none_of(running, [&](const Json& it) { return text_at(it, "/name") == name; }))
      return fmt::format("the container {} of {} has not been started yet", name, text_at(pod, "/metadata/name"));
  }
  return std::nullopt;
}

bool is_coming_back(const Json& pod) {
  if (text_at(pod, "/status/phase") != "Running" || text_at(pod, "/spec/restartPolicy") != "Always") return false;
  return std::ranges::any_of(field_at(pod, "/status/containerStatuses"), [](const Json& container) {
    const std::string reason = text_at(container, "/state/waiting/reason");
    return field_at(container, "/state/running").is_null() && !contains(reason, "BackOff") && !contains(reason, "Err");
  });
}

Pending too_few_ready(const Json& workload, const Json& pods) {
  if (is_held(workload)) return std::nullopt;
  const bool is_daemon_set = full_kind(workload) == "DaemonSet.apps";
  const long wanted = count_at(workload, is_daemon_set ? "/status/desiredNumberScheduled" : "/spec/replicas");
  const Json selector = field_at(workload, "/spec/selector/matchLabels");
  const auto is_ready_member = [&](const Json& pod) {
    const Json labels = field_at(pod, "/metadata/labels");
    for (const auto& [key, value] : selector.items()) {
      if (!labels.contains(key) || labels[key] != value) return false;
    }
    return text_at(pod, "/metadata/namespace") == text_at(workload, "/metadata/namespace") &&
           !unmet_condition(pod, "Ready");
  };
  const long ready = std::ranges::count_if(pods, is_ready_member);
  return ready < wanted ? Pending(fmt::format("{} of {} pods are available", ready, wanted)) : std::nullopt;
}

Pending stale_endpoints(const Json& slices, const Json& pods) {
  std::set<std::string> ready_addresses;
  for (const auto& pod : pods) {
    if (unmet_condition(pod, "Ready")) continue;
    for (const auto& entry : field_at(pod, "/status/podIPs")) ready_addresses.insert(text_at(entry, "/ip"));
  }
  for (const auto& slice : slices) {
    const Json endpoints = field_at(slice, "/endpoints");
    bool has_ready = endpoints.empty();
    for (const auto& endpoint : endpoints) {
      if (field_at(endpoint, "/conditions/ready") == false) continue;
      const std::string address = text_at(endpoint, "/addresses/0");
      const bool is_a_pod = text_at(endpoint, "/targetRef/kind") == "Pod";
      if (is_a_pod && !ready_addresses.contains(address)) return "its Service still leads to " + address;
      has_ready = true;
    }
    if (!has_ready) return "its Service leads to none of its pods yet";
  }
  return std::nullopt;
}

}  // namespace k8slab
