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

void wait_for_api(const Context& context, const Guest& control_plane) {
  context.step(control_plane, "wait for the Kubernetes API", [&] {
    wait_until("/readyz", context.deadline(5min), [&]() -> Pending {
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

void wait_for_node(const Context& context, const Guest& node, bool restarted) {
  context.step(node, "wait until Ready", [&] {
    // The first renewal seen may be from before the restart; by the third, the kubelet has reported on its pods too.
    std::set<std::string> renewals;
    wait_until("its kubelet", context.deadline(5min), [&]() -> Pending {
      if (!restarted) return {};
      const auto lease = context.api.get("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/" + node.name);
      renewals.insert(text_at(lease.value_or(Json()), "/spec/renewTime"));
      return renewals.size() < 3 ? Pending("it has not renewed its lease") : std::nullopt;
    });
    wait_until_ready(context.api, "the node", node_path(node.name), context.deadline(10min));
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

void wait_for_system_pods(const Context& context) {
  const std::string apps = "/apis/apps/v1/namespaces/kube-system";
  const auto wait_for = [&](const std::string& name, const std::string& path) {
    if (!context.api.get(path)) return;
    run_step(context.reporter, name, "wait until available",
             [&] { wait_until_ready(context.api, "its pods", path, context.deadline(5min)); });
  };
  run_parallel({[&] { wait_for("kube-proxy", apps + "/daemonsets/kube-proxy"); },
                [&] { wait_for("CoreDNS", apps + "/deployments/coredns"); },
                [&] {
                  // Until it exists, the API refuses the user's first pod.
                  wait_until_ready(context.api, "the default service account",
                                   "/api/v1/namespaces/default/serviceaccounts/default", context.deadline(2min));
                }});
}

void wait_for_restarted_pods(const Context& context) {
  const std::string pods =
      "/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app+in+(kube-dns,kube-proxy)"
      "&fieldSelector=status.phase!=Failed,status.phase!=Succeeded";
  run_step(context.reporter, "kube-system", "wait until its pods are back", [&] {
    wait_until("kube-proxy and CoreDNS", context.deadline(5min), [&]() -> Pending {
      for (const auto& pod : context.api.list(pods)) {
        if (const auto unmet = unmet_condition(pod, "Ready")) return text_at(pod, "/metadata/name") + " is " + *unmet;
      }
      return {};
    });
  });
}

}  // namespace k8slab
