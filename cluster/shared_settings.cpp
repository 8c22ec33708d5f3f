#include <algorithm>

#include "cluster/catalogue.h"
#include "cluster/sections.h"
#include "core/yaml.h"

// A patch reaches only one of the places that need these settings, so it may repeat their values and not change them.

namespace k8slab {
namespace {

struct SharedSetting {
  /// Its keys, with dots between them. A list of flags is read as a map.
  std::string path;
  /// Empty if it differs from node to node.
  std::string value;
  std::string advice;
};

constexpr const char* is_fixed = "leave it out";
constexpr const char* by_pod_subnet = "set kubernetes.podSubnet instead";
constexpr const char* by_service_subnet = "set kubernetes.serviceSubnet instead";
constexpr const char* by_vip = "set kubernetes.vip instead";
constexpr const char* by_address = "set the node's `interfaces` instead";
constexpr const char* by_name = "set the group's `name` instead";

Json value_at(Json tree, const std::string& path) {
  for (const auto& key : split(path, '.')) {
    Json below = tree.is_object() ? tree.value(key, Json()) : Json();
    for (const auto& flag : tree.is_array() ? tree : Json::array()) {
      if (text_at(flag, "/name") == key) below = field_at(flag, "/value");
    }
    tree = std::move(below);
  }
  return tree;
}

std::string plain_setting(const Json& value) {
  Strings parts;
  for (const auto& item : value) parts.push_back(replace_all(scalar_text(item), " ", ""));
  return join(parts, ",");
}

void refuse_changes(const Field& patch, const Json& tree, const std::vector<SharedSetting>& settings) {
  for (const auto& [path, value, advice] : settings) {
    const std::string given = plain_setting(value_at(tree, path));
    if (given.empty() || given == value || given == "v" + value) continue;
    Field place = patch;
    for (const auto& key : split(path, '.')) place = place[key];
    place.fail("k8slab uses this setting in other places too, which a patch would not reach; " + advice);
  }
}

std::string listed(const std::vector<Cidr>& subnets) {
  return join(texts_of(subnets), ",");
}

}  // namespace

void check_kubeadm_patch(const Field& patch, const Json& tree, const Cluster& cluster) {
  const std::string pods = listed(cluster.kubernetes.pod_subnets);
  const std::string services = listed(cluster.kubernetes.service_subnets);
  const std::string port = std::to_string(api_port);
  const std::string by_ports = "to reach the API at another port, use `ports`";
  const std::string endpoint = cluster.kubernetes.vip ? api_endpoint(*cluster.kubernetes.vip).str() : "";
  refuse_changes(patch, tree,
                 {{"networking.podSubnet", pods, by_pod_subnet},
                  {"controllerManager.extraArgs.cluster-cidr", pods, by_pod_subnet},
                  {"clusterCIDR", pods, by_pod_subnet},
                  {"networking.serviceSubnet", services, by_service_subnet},
                  {"apiServer.extraArgs.service-cluster-ip-range", services, by_service_subnet},
                  {"controllerManager.extraArgs.service-cluster-ip-range", services, by_service_subnet},
                  {"kubernetesVersion", cluster.kubernetes.version.str(), "set kubernetes.version instead"},
                  {"controlPlaneEndpoint", endpoint, by_vip},
                  {"certificatesDir", "/etc/kubernetes/pki", is_fixed},
                  {"apiServer.extraArgs.secure-port", port, by_ports},
                  {"localAPIEndpoint.bindPort", port, by_ports},
                  {"controlPlane.localAPIEndpoint.bindPort", port, by_ports},
                  {"localAPIEndpoint.advertiseAddress", "", by_address},
                  {"controlPlane.localAPIEndpoint.advertiseAddress", "", by_address},
                  {"apiServer.extraArgs.advertise-address", "", by_address},
                  {"nodeRegistration.kubeletExtraArgs.node-ip", "", by_address},
                  {"nodeRegistration.name", "", by_name},
                  {"nodeRegistration.kubeletExtraArgs.hostname-override", "", by_name},
                  {"hostnameOverride", "", by_name},
                  {"nodeRegistration.criSocket", runtime_socket(cluster), is_fixed},
                  {"containerRuntimeEndpoint", runtime_socket(cluster), is_fixed},
                  {"staticPodPath", "/etc/kubernetes/manifests", is_fixed},
                  {"cgroupDriver", "systemd", is_fixed},
                  {"nodeRegistration.kubeletExtraArgs.cgroup-driver", "systemd", is_fixed}});
}

void check_talos_patch(const Field& patch, const Json& tree, const Node& node, const Cluster& cluster) {
  const auto& vip = cluster.kubernetes.vip;
  if (text_at(tree, "/kind") == "HostnameConfig") refuse_changes(patch, tree, {{"hostname", node.name, by_name}});
  refuse_changes(
      patch, tree,
      {{"cluster.network.podSubnets", listed(cluster.kubernetes.pod_subnets), by_pod_subnet},
       {"cluster.network.serviceSubnets", listed(cluster.kubernetes.service_subnets), by_service_subnet},
       {"cluster.controlPlane.endpoint", vip ? api_endpoint(*vip).https_url() : "", by_vip},
       {"cluster.controlPlane.localAPIServerPort", std::to_string(api_port), is_fixed},
       {"machine.type", node.is_control_plane() ? "controlplane" : "worker", "set the group's `role` instead"},
       {"machine.network.hostname", node.name, by_name}});

  // With none, k8slab installs no pod network and waits for none. Talos itself may be given one as a manifest.
  const Addon& cni = cluster.kubernetes.cni;
  const bool brings_manifests =
      !field_at(tree, "/cluster/inlineManifests").empty() || !field_at(tree, "/cluster/extraManifests").empty();
  const std::string given = text_at(tree, "/cluster/network/cni/name");
  const bool leaves_none = cni.is_catalogues("flannel") && given == "none" && !brings_manifests;
  const bool makes_two =
      !cni.is_catalogues("flannel") && !cni.is_catalogues("none") && !given.empty() && given != "none";
  if (leaves_none || makes_two) {
    patch["cluster"]["network"]["cni"].fail(
        "`up` waits for the pod network before it installs any add-on, so choose that with kubernetes.cni, which also "
        "takes your own chart or manifest, or `none`");
  }
}

}  // namespace k8slab
