#include "kube/drain.h"

#include <fmt/format.h>

#include <algorithm>

#include "kube/kinds.h"

namespace k8slab {
namespace {

constexpr const char* cordon_mark = "k8slab/cordoned";

bool stays(const Json& pod) {
  const auto phase = text_at(pod, "/status/phase");
  return phase == "Succeeded" || phase == "Failed" ||
         std::ranges::any_of(field_at(pod, "/metadata/ownerReferences"), [](const Json& owner) {
           return text_at(owner, "/kind") == "DaemonSet" || text_at(owner, "/kind") == "Node";
         });
}

void evict(const KubeClient& api, const Json& pod) {
  const auto name = text_at(pod, "/metadata/name");
  const auto space = text_at(pod, "/metadata/namespace");
  const Json eviction{
      {"apiVersion", "policy/v1"}, {"kind", "Eviction"}, {"metadata", {{"name", name}, {"namespace", space}}}};
  try {
    api.call("POST", fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", space, name), "application/json",
             eviction.dump());
  } catch (const ApiError& error) {
    if (error.status != 404) throw;
  }
}

}  // namespace

std::string node_path(const std::string& node) {
  return "/api/v1/nodes/" + node;
}

void drain(const KubeClient& api, const std::string& node, Duration timeout) {
  const auto object = api.get(node_path(node));
  if (!object) return;
  if (field_at(*object, "/spec/unschedulable") != true) {
    api.merge_patch(node_path(node),
                    {{"metadata", {{"annotations", {{cordon_mark, "true"}}}}}, {"spec", {{"unschedulable", true}}}});
  }
  wait_until("its pods to leave", timeout, [&] {
    Pending pending;
    for (const auto& pod : api.list("/api/v1/pods?fieldSelector=spec.nodeName%3D" + node)) {
      if (stays(pod)) continue;
      if (!is_leaving(pod)) evict(api, pod);
      pending = "the pod " + text_at(pod, "/metadata/name") + " is still there";
    }
    return pending;
  });
}

void undrain(const KubeClient& api, const std::string& node) {
  if (!field_at(api.get(node_path(node)).value_or(Json()), "/metadata/annotations").contains(cordon_mark)) return;
  api.merge_patch(node_path(node),
                  {{"metadata", {{"annotations", {{cordon_mark, nullptr}}}}}, {"spec", {{"unschedulable", nullptr}}}});
}

}  // namespace k8slab
