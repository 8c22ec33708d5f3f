#include "addons/edits.h"

#include <algorithm>

#include "addons/entries.h"
#include "core/digest.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

void edit_flannel(const Cluster& cluster, Objects& objects) {
  // Left to itself, Flannel can take the VIP for the node's address. Its pod is on the host's network.
  Json& daemon = find_container(objects, "kube-flannel");
  daemon["env"].push_back({{"name", "POD_IP"}, {"valueFrom", {{"fieldRef", {{"fieldPath", "status.podIP"}}}}}});
  daemon["args"].push_back("--iface=$(POD_IP)");

  Json& text = find_object(objects, "ConfigMap", "kube-flannel-cfg")["data"]["net-conf.json"];
  Json config = Json::parse(text.get<std::string>());
  config["Network"] = cluster.kubernetes.pod_subnets.front().str();
  if (cluster.kubernetes.dual_stack())
    config.update({{"EnableIPv6", true}, {"IPv6Network", cluster.kubernetes.pod_subnets.back().str()}});
  text = config.dump(2);
}

void edit_calico(const Cluster& cluster, Objects& objects) {
  Json& node = find_container(objects, "calico-node");
  set_variable(node, "CALICO_IPV4POOL_CIDR", cluster.kubernetes.pod_subnets.front().str());
  // The first address found could be the VIP, or one on another network.
  set_variable(node, "IP_AUTODETECTION_METHOD", "kubernetes-internal-ip");
  if (!cluster.kubernetes.dual_stack()) return;

  const StringMap settings{{"IP6", "autodetect"},
                           {"IP6_AUTODETECTION_METHOD", "kubernetes-internal-ip"},
                           {"FELIX_IPV6SUPPORT", "true"},
                           {"CALICO_IPV6POOL_CIDR", cluster.kubernetes.pod_subnets.back().str()},
                           {"CALICO_IPV6POOL_NAT_OUTGOING", "true"}};
  for (const auto& [name, value] : settings) set_variable(node, name, value);
  // This template has bare placeholders, so it is not yet JSON.
  Json& text = find_object(objects, "ConfigMap", "calico-config")["data"]["cni_network_config"];
  text = replace_all(text, R"("type": "calico-ipam")",
                     R"("type": "calico-ipam", "assign_ipv4": "true", "assign_ipv6": "true")");
}

void edit_local_path(const Cluster& cluster, Objects& objects) {
  find_object(objects, "StorageClass",
              "local-path")["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"] = "true";
  find_object(objects, "Namespace", "local-path-storage")["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] =
      "privileged";
  const std::string& writable = cluster.traits().writable_folder;
  if (writable.empty()) return;
  Json& text = find_object(objects, "ConfigMap", "local-path-config")["data"]["config.json"];
  Json config = Json::parse(text.get<std::string>());
  config["nodePathMap"][0]["paths"] = Strings{writable + "/local-path-provisioner"};
  text = config.dump(2);
}

void edit_metallb(const Addon& addon, const Cluster& cluster, Objects& objects) {
  // kubeadm marks control planes as no place for a load balancer.
  if (!cluster.has_workers()) find_container(objects, "speaker")["args"].push_back("--ignore-exclude-lb");
  Strings addresses;
  for (const auto& range : addon.addresses) addresses.push_back(range.first.str() + "-" + range.last.str());
  const auto add = [&](const char* kind, const Json& spec) {
    objects.push_back({{"apiVersion", "metallb.io/v1beta1"},
                       {"kind", kind},
                       {"metadata", {{"name", "k8slab"}, {"namespace", "metallb-system"}}},
                       {"spec", spec}});
  };
  add("IPAddressPool", {{"addresses", addresses}});
  add("L2Advertisement", {{"ipAddressPools", Strings{"k8slab"}}});
}

void edit_gateway(Objects& objects) {
  objects.push_back({{"apiVersion", "gateway.networking.k8s.io/v1"},
                     {"kind", "GatewayClass"},
                     {"metadata", {{"name", "envoy"}}},
                     {"spec", {{"controllerName", "gateway.envoyproxy.io/gatewayclass-controller"}}}});
}

/// Gives a type to each scalar that `to_tree` has left as it was typed.
void settle_scalars(Json& value) {
  if (value.is_structured()) std::ranges::for_each(value, settle_scalars);
  if (!value.is_binary()) return;
  const std::string text = scalar_text(value);
  value = Json::accept(text) ? Json::parse(text) : Json(text);
}

void apply_settings(const ManifestSettings& settings, const YamlNode& entry, Objects& objects) {
  Json& container = find_container(objects, entry.at("container").text);
  for (const auto& argument : settings.args) container["args"].push_back(argument);
  for (const auto& [name, value] : settings.env) set_variable(container, name, value);
  if (settings.config.empty()) return;
  const auto& place = entry.at("config").items;
  Json& text = find_object(objects, "ConfigMap", place.front().text)["data"][place.back().text];
  Json config = to_tree(parse_yaml(scalar_text(text), place.back().text));
  for (const auto& patch : settings.config) config.merge_patch(patch);
  settle_scalars(config);
  // JSON is YAML too, so it suits a configuration file of either kind.
  text = config.dump(2);
  // These programs read the file only when they start, and a changed variable makes new pods.
  set_variable(container, "K8SLAB_CONFIG_DIGEST", sha256(scalar_text(text)));
}

}  // namespace

void edit_manifest(const Addon& addon, const Cluster& cluster, Objects& objects) {
  if (addon.name == "flannel") edit_flannel(cluster, objects);
  if (addon.name == "calico") edit_calico(cluster, objects);
  if (addon.name == "local-path") edit_local_path(cluster, objects);
  if (addon.name == "metallb") edit_metallb(addon, cluster, objects);
  if (addon.name == "gateway") edit_gateway(objects);
  // At the manifest's level, it logs every packet that it judges.
  if (addon.name == "kube-network-policies") find_container(objects, addon.name)["args"].push_back("--v=1");
  // Kubelets sign their own serving certificates.
  if (addon.name == "metrics-server")
    find_container(objects, "metrics-server")["args"].push_back("--kubelet-insecure-tls");
  if (!addon.values.empty()) apply_settings(addon.settings, entry_of(addon), objects);
}

}  // namespace k8slab
