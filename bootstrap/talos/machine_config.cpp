#include "bootstrap/talos/machine_config.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/membership.h"
#include "bootstrap/talos/documents.h"
#include "cluster/allocation.h"
#include "core/digest.h"
#include "core/yaml.h"
#include "images/mirrors.h"
#include "kube/kubeconfig.h"

namespace k8slab {
namespace {

Json authority_for(const Node& node, const Identity& authority) {
  Json pair = talos_identity(authority);
  if (!node.is_control_plane()) pair.erase("key");
  return pair;
}

/// Names beyond those that Talos puts in its certificates by itself.
Strings certificate_names(const Cluster& cluster, const Node& node) {
  Strings names{"127.0.0.1", "localhost"};
  if (const auto& domain = cluster.networks.front().domain; !domain.empty()) names.push_back(node.name + "." + domain);
  return names;
}

Json interface_section(const Cluster& cluster, const Node& node, const Interface& interface) {
  const Network& network = cluster.network(interface.network);
  const bool first = &interface == node.interfaces.data();
  Json section{{"deviceSelector", {{"hardwareAddr", interface.mac.str()}}}, {"dhcp", network.has_dhcp()}};
  if (network.has_dhcp() && !first) section["dhcpOptions"] = {{"routeMetric", 2048}};
  // A clone's segments have no DHCP.
  if (!network.has_dhcp() || cluster.can_be_cloned())
    section["addresses"].push_back(fmt::format("{}/{}", interface.address.str(), network.cidr.prefix));
  if (first && !network.offers_default_route())
    section["routes"].push_back({{"network", "0.0.0.0/0"}, {"gateway", network.gateway.str()}});
  if (interface.address6) {
    section["addresses"].push_back(interface.address6->str() + "/64");
    if (first) section["routes"].push_back({{"network", "::/0"}, {"gateway", network.gateway6().str()}});
  }
  if (network.mtu != 0) section["mtu"] = network.mtu;
  if (first && node.is_control_plane() && cluster.kubernetes.vip)
    section["vip"] = {{"ip", cluster.kubernetes.vip->str()}};
  return section;
}

Json network_section(const Cluster& cluster, const Node& node) {
  Json section{{"hostname", node.name}};
  for (const auto& interface : node.interfaces)
    section["interfaces"].push_back(interface_section(cluster, node, interface));
  // Only a clone has this interface.
  if (cluster.can_be_cloned()) {
    section["interfaces"].push_back(
        {{"deviceSelector", {{"hardwareAddr", access_mac(node.interfaces.front().mac).str()}}},
         {"dhcp", true},
         {"dhcpOptions", {{"routeMetric", 512}}}});
  }
  if (const Network& network = cluster.networks.front(); !network.has_dhcp())
    section["nameservers"] = texts_of(network.name_servers());
  return section;
}

Json time_section(const Cluster& cluster) {
  // By default, etcd and the kubelet wait without end for a time server on the internet.
  if (cluster.time_servers.empty() && cluster.networks.front().lacks_egress()) return {{"disabled", true}};
  Json section{{"bootTimeout", "30s"}};
  if (!cluster.time_servers.empty()) section["servers"] = cluster.time_servers;
  return section;
}

/// The API refuses a worker most labels in Kubernetes's own domains; `register_node` sets those.
StringMap own_labels(const Node& node) {
  StringMap labels = node.labels;
  std::erase_if(labels, [&](const auto& label) {
    return !node.is_control_plane() && (contains(label.first, "kubernetes.io/") || contains(label.first, "k8s.io/"));
  });
  return labels;
}

Json kubelet_section(const Cluster& cluster, const Node& node) {
  const Network& network = cluster.networks.front();
  Json section{{"image", "ghcr.io/siderolabs/kubelet:v" + cluster.kubernetes.version.str()},
               {"defaultRuntimeSeccompProfileEnabled", true},
               {"disableManifestsDirectory", true},
               {"nodeIP",
                {{"validSubnets",
                  texts_of(cluster.kubernetes.dual_stack() ? subnets_of(network) : std::vector{network.cidr})}}}};
  // A worker may set its taints only as it registers.
  if (!node.is_control_plane() && !node.taints.empty())
    section["extraConfig"] = {{"registerWithTaints", to_objects(node.taints)}};
  if (const auto& gates = cluster.kubernetes.feature_gates; !gates.empty())
    section["extraConfig"]["featureGates"] = gates;
  // The kubelet runs in a container, and would make a volume's `subPath` in there, where it is lost.
  Strings folders;
  if (has_local_path(cluster)) folders.push_back(cluster.traits().writable_folder + "/local-path-provisioner");
  for (const auto& disk : node.disks) {
    if (!disk.mount.empty()) folders.push_back(disk.mount);
  }
  for (const auto& folder : folders) {
    section["extraMounts"].push_back(
        {{"destination", folder}, {"type", "bind"}, {"source", folder}, {"options", Strings{"bind", "rshared", "rw"}}});
  }
  return section;
}

Json registries_section(const Cluster& cluster, const TalosCredentials& credentials) {
  Json section;
  for (const auto& [registry, mirror] : registry_mirrors_for_nodes(cluster.mirrors)) {
    auto& entry = section["mirrors"][registry] = {{"endpoints", Strings{mirror}}};
    if (includes_api_path(mirror)) entry["overridePath"] = true;
  }
  if (!cluster.registry.empty()) {
    const Endpoint endpoint = cluster.registry_endpoint();
    section["mirrors"][cluster.registry] = {{"endpoints", Strings{endpoint.https_url()}}};
    section["config"][endpoint.str()]["tls"]["ca"] = base64(credentials.kubernetes.certificate);
  }
  for (const auto& [registry, login] : cluster.trust.logins) {
    if (!login.basic.empty()) section["config"][registry_host(registry)]["auth"]["auth"] = login.basic;
  }
  return section;
}

Json machine_section(const Cluster& cluster, const Node& node, const TalosCredentials& credentials) {
  Json section{{"type", node.is_control_plane() ? "controlplane" : "worker"},
               {"token", credentials.machine_token},
               {"ca", authority_for(node, credentials.os)},
               {"certSANs", certificate_names(cluster, node)},
               {"kubelet", kubelet_section(cluster, node)},
               {"network", network_section(cluster, node)},
               {"time", time_section(cluster)},
               {"features", {{"diskQuotaSupport", true}, {"kubePrism", {{"enabled", true}, {"port", 7445}}}}}};
  if (cluster.talos_version < Version{1, 12, 0})
    section["features"].update({{"rbac", true}, {"apidCheckExtKeyUsage", true}});
  if (cluster.takes_payload()) section["features"]["imageCache"] = {{"localEnabled", true}};
  // A pod keeps the name server that it started with, so that must be one that a clone still has. Cilium, and maybe a
  // CNI of the user's, cannot reach that one.
  const Addon& cni = cluster.kubernetes.cni;
  if (cluster.can_be_cloned() && (cni.is_catalogues("flannel") || cni.is_catalogues("calico")))
    section["features"]["hostDNS"] = {{"enabled", true}, {"forwardKubeDNSToHost", true}};
  for (std::size_t index = 0; index < node.disks.size(); ++index) {
    const ExtraDisk& disk = node.disks[index];
    if (disk.mount.empty()) continue;
    // Only virtio's disks get their names in a fixed order.
    section["disks"].push_back(
        {{"device", disk.bus.empty() ? "/dev/" + device_name(node.disks, index) : disk.stable_path()},
         {"partitions", Json::array({{{"mountpoint", disk.mount}}})}});
  }
  if (Json registries = registries_section(cluster, credentials); !registries.is_null())
    section["registries"] = registries;
  for (const auto& [name, value] : cluster.proxy_variables()) section["env"][name] = value;
  for (const auto& [key, value] : own_labels(node)) section["nodeLabels"][key] = value;
  for (const auto& taint : node.is_control_plane() ? node.taints : std::vector<Taint>()) {
    section["nodeTaints"][taint.key] = (taint.value.empty() ? "" : taint.value + ":") + taint.effect;
  }
  return section;
}

Json control_plane_sections(const Cluster& cluster, const Node& node, const TalosCredentials& credentials,
                            const Tuning& tuning) {
  const auto component = [&](const std::string& name) {
    Json section{{"image", fmt::format("registry.k8s.io/{}:v{}", name, cluster.kubernetes.version.str())}};
    if (const StringMap flags = component_flags(cluster, tuning, name); !flags.empty()) section["extraArgs"] = flags;
    return section;
  };
  Json settings{{"secretboxEncryptionSecret", credentials.encryption_secret},
                {"aggregatorCA", talos_identity(credentials.aggregator)},
                {"serviceAccount", {{"key", talos_pem(credentials.service_account_key)}}},
                {"apiServer", component("kube-apiserver")},
                {"controllerManager", component("kube-controller-manager")},
                {"proxy", component("kube-proxy")},
                {"scheduler", component("kube-scheduler")},
                {"etcd",
                 {{"ca", talos_identity(credentials.etcd)},
                  {"advertisedSubnets", Strings{cluster.networks.front().cidr.str()}}}}};
  if (const StringMap flags = component_flags(cluster, tuning, "etcd"); !flags.empty())
    settings["etcd"]["extraArgs"] = flags;
  // With the 10m that Talos gives it, a busy node keeps it from answering its probes in time, and then kills it.
  if (tuning.favours_control_plane) settings["scheduler"]["resources"]["requests"]["cpu"] = "300m";
  settings["apiServer"]["certSANs"] = certificate_names(cluster, node);
  // In its nftables mode, kube-proxy would leave out the address at which a clone is reached.
  if (cluster.can_be_cloned()) settings["proxy"]["extraArgs"]["nodeport-addresses"] = "0.0.0.0/0,::/0";
  // Left out, these releases turn on an admission plugin that Kubernetes no longer has.
  if (cluster.talos_version < Version{1, 12, 0}) settings["apiServer"]["disablePodSecurityPolicy"] = true;
  if (!cluster.has_workers()) settings["allowSchedulingOnControlPlanes"] = true;
  return settings;
}

Json cluster_section(const Cluster& cluster, const Node& node, const TalosCredentials& credentials,
                     const Tuning& tuning) {
  const auto& kubernetes = cluster.kubernetes;
  Json section{{"id", credentials.cluster_id},
               {"secret", credentials.cluster_secret},
               {"clusterName", cluster.name},
               {"controlPlane", {{"endpoint", cluster.api_url()}}},
               {"network",
                {{"dnsDomain", "cluster.local"},
                 {"podSubnets", texts_of(kubernetes.pod_subnets)},
                 {"serviceSubnets", texts_of(kubernetes.service_subnets)}}},
               {"token", credentials.bootstrap_token},
               {"ca", authority_for(node, credentials.kubernetes)},
               // Discovery goes through a public service.
               {"discovery", {{"enabled", false}}}};
  // k8slab applies any other CNI through the API.
  if (!kubernetes.cni.is_catalogues("flannel")) section["network"]["cni"] = {{"name", "none"}};
  if (node.is_control_plane()) section.update(control_plane_sections(cluster, node, credentials, tuning));
  return section;
}

}  // namespace

bool has_local_path(const Cluster& cluster) {
  return std::ranges::any_of(cluster.addons, [](const Addon& it) { return it.is_catalogues("local-path"); });
}

std::vector<Json> machine_documents(const Cluster& cluster, const Node& node, const TalosCredentials& credentials,
                                    const Tuning& tuning) {
  std::vector<Json> documents;
  documents.push_back({{"version", "v1alpha1"},
                       {"machine", machine_section(cluster, node, credentials)},
                       {"cluster", cluster_section(cluster, node, credentials, tuning)}});
  if (!cluster.trust.authorities.empty()) {
    documents.push_back({{"apiVersion", "v1alpha1"},
                         {"kind", "TrustedRootsConfig"},
                         {"name", "k8slab"},
                         {"certificates", join(cluster.trust.authorities, "")}});
  }
  return patched_documents(documents, node.customisations, cluster.talos_version);
}

std::string machine_config(const Cluster& cluster, const Node& node, const TalosCredentials& credentials,
                           const Tuning& tuning) {
  return to_yaml_documents(machine_documents(cluster, node, credentials, tuning));
}

std::string talosconfig(const Cluster& cluster, const TalosCredentials& credentials) {
  // Never the VIP, which is gone just when etcd needs repair.
  Strings endpoints;
  for (const auto& node : cluster.nodes_with(Role::control_plane)) endpoints.push_back(node.address().str());
  const auto& admin = credentials.os_admin;
  const Json context{{"endpoints", endpoints},
                     {"nodes", Strings{endpoints.front()}},
                     {"ca", talos_pem(admin.ca)},
                     {"crt", talos_pem(admin.certificate)},
                     {"key", talos_pem(admin.key)}};
  const std::string name = context_name(cluster.name);
  return to_yaml({{"context", name}, {"contexts", {{name, context}}}});
}

}  // namespace k8slab
