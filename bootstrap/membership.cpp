#include "bootstrap/membership.h"

#include <algorithm>

#include "kube/drain.h"
#include "kube/readiness.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

constexpr const char* settings_note = "k8slab/settings";

bool has_taint_like(const Json& taints, const Json& taint) {
  return std::ranges::any_of(
      taints, [&](const Json& other) { return other["key"] == taint["key"] && other["effect"] == taint["effect"]; });
}

/// Null if the node needs none. An annotation remembers what k8slab set, so that the user's own are left alone.
Json settings_patch(const Json& object, const Json& wanted) {
  const Json noted = Json::parse(field_at(object, "/metadata/annotations").is_object()
                                     ? object["metadata"]["annotations"].value(settings_note, "{}")
                                     : "{}");
  if (noted == wanted) return nullptr;

  Json labels = wanted["labels"];
  const Json earlier_labels = field_at(noted, "/labels");
  for (const auto& [key, value] : earlier_labels.items()) labels.emplace(key, nullptr);
  Json taints = wanted["taints"];
  for (const auto& taint : field_at(object, "/spec/taints")) {
    if (!has_taint_like(field_at(noted, "/taints"), taint) && !has_taint_like(wanted["taints"], taint))
      taints.push_back(taint);
  }
  return {{"metadata",
           {{"resourceVersion", text_at(object, "/metadata/resourceVersion")},
            {"labels", labels},
            {"annotations", {{settings_note, wanted.dump()}}}}},
          {"spec", {{"taints", taints}}}};
}

}  // namespace

std::vector<Taint> taints_of(const Cluster& cluster, const Node& node) {
  auto taints = node.taints;
  if (!cluster.traits().runs_control_plane_itself && node.is_control_plane() && cluster.has_workers()) {
    taints.push_back({"node-role.kubernetes.io/control-plane", "", "NoSchedule"});
  }
  return taints;
}

Json to_objects(const std::vector<Taint>& taints) {
  Json objects = Json::array();
  for (const auto& taint : taints) {
    objects.push_back({{"key", taint.key}, {"effect", taint.effect}});
    if (!taint.value.empty()) objects.back()["value"] = taint.value;
  }
  return objects;
}

void wait_for_api(const Context& context, const Guest& control_plane, const std::function<void()>& check) {
  context.step(control_plane, "wait for the Kubernetes API", [&] {
    wait_until("/readyz", context.deadline(5min), [&]() -> Pending {
      check();
      try {
        context.api.call("GET", "/readyz");
        return {};
      } catch (const ApiError& error) {
        return error.message;
      }
    });
  });
}

void register_node(const Context& context, const Cluster& cluster, const Node& node) {
  const Json wanted{{"labels", node.labels}, {"taints", to_objects(taints_of(cluster, node))}};
  wait_until("its Node object", context.deadline(5min), [&]() -> Pending {
    const auto object = context.api.get(node_path(node.name));
    if (!object) return "the kubelet has not registered";
    try {
      if (const Json patch = settings_patch(*object, wanted); !patch.is_null())
        context.api.merge_patch(node_path(node.name), patch);
      return {};
    } catch (const ApiError& error) {
      if (error.status != 409) throw;
      return error.message;
    }
  });
}

void wait_for_kubelet_release(const Context& context, const Guest& node, Version release) {
  const std::string wanted = "v" + release.str();
  wait_until("it to report " + wanted, context.deadline(5min), [&]() -> Pending {
    const auto reported =
        text_at(context.api.get(node_path(node.name)).value_or(Json()), "/status/nodeInfo/kubeletVersion");
    return reported.starts_with(wanted) ? std::nullopt : Pending("it reports " + reported);
  });
}

}  // namespace k8slab
