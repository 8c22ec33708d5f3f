#include "addons/unserved.h"

#include <fmt/format.h>

#include <algorithm>

#include "kube/kinds.h"

namespace k8slab {
namespace {

/// Each with the object that it is, or is a template in.
std::vector<std::pair<const Json*, Json>> claims_in(const Objects& objects) {
  std::vector<std::pair<const Json*, Json>> claims;
  for (const auto& object : objects) {
    const std::string kind = full_kind(object);
    if (kind == "PersistentVolumeClaim") claims.emplace_back(&object, object);
    if (kind == "StatefulSet.apps") {
      for (const auto& claim : field_at(object, "/spec/volumeClaimTemplates")) claims.emplace_back(&object, claim);
    }
    const std::string pod_spec = pod_spec_pointer(object);
    for (const auto& volume : pod_spec.empty() ? Json() : field_at(object, pod_spec + "/volumes")) {
      if (volume.contains("ephemeral"))
        claims.emplace_back(&object, field_at(volume, "/ephemeral/volumeClaimTemplate"));
    }
  }
  return claims;
}

Json with_those_among(const Objects& objects, const std::string& kind, Json listed) {
  for (const auto& object : objects) {
    if (full_kind(object) == kind) listed.push_back(object);
  }
  return listed;
}

Strings unserved_claims(const Objects& objects, const KubeClient& api) {
  const auto claims = claims_in(objects);
  if (claims.empty()) return {};
  const Json volumes = with_those_among(objects, "PersistentVolume", api.list("/api/v1/persistentvolumes"));
  Strings classes;
  bool has_default = false;
  for (const auto& it :
       with_those_among(objects, "StorageClass.storage.k8s.io", api.list("/apis/storage.k8s.io/v1/storageclasses"))) {
    classes.push_back(text_at(it, "/metadata/name"));
    has_default |= text_at(it, "/metadata/annotations/storageclass.kubernetes.io~1is-default-class") == "true";
  }
  Strings warnings;
  for (const auto& [owner, claim] : claims) {
    const Json given = field_at(claim, "/spec/storageClassName");
    const std::string name = text_at(claim, "/spec/storageClassName");
    const auto suits = [&](const Json& volume) { return text_at(volume, "/spec/storageClassName") == name; };
    if (!text_at(claim, "/spec/volumeName").empty() || std::ranges::any_of(volumes, suits) ||
        (given.is_null() ? has_default : std::ranges::count(classes, name) > 0))
      continue;
    const std::string lack = given.is_null() ? "default storage class"
                             : name.empty()  ? "volume for it"
                                             : "storage class " + name;
    warnings.push_back(
        fmt::format("{}: its claim will not be bound, since the cluster has no {}. {}{}", title_of(*owner), lack,
                    has_default ? "" : "Put the line `- local-path` before this add-on, under `addons`. ",
                    given.is_null() ? "" : "Leave storageClassName out to get the default class."));
    warnings.back() = trim(warnings.back());
  }
  return warnings;
}

bool may_enforce_policies(const Cluster& cluster) {
  const Addon& cni = cluster.kubernetes.cni;
  const auto is_enforcer = [](const Addon& addon) {
    return std::ranges::any_of(Strings{"network-policies", "kube-router", "calico", "cilium"},
                               [&](const std::string& name) { return contains(addon.name, name); });
  };
  return (!cni.is_catalogues("bridge") && !cni.is_catalogues("flannel")) ||
         std::ranges::any_of(cluster.addons, is_enforcer);
}

}  // namespace

Strings unserved_in(const Objects& objects, const Cluster& cluster, const KubeClient& api) {
  Strings warnings = unserved_claims(objects, api);
  const auto policy = std::ranges::find(objects, "NetworkPolicy.networking.k8s.io", full_kind);
  if (policy != objects.end() && !may_enforce_policies(cluster)) {
    warnings.push_back(
        fmt::format("{}: nothing in the cluster enforces it. Put the line `- kube-network-policies` under `addons`.",
                    title_of(*policy)));
  }
  return warnings;
}

}  // namespace k8slab
