#include "cluster/cluster.h"

#include <algorithm>
#include <array>

#include "core/http.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

Json describe(const Network& network) {
  Json json{{"name", network.name},     {"libvirtName", network.libvirt_name}, {"mode", to_string(network.mode)},
            {"bridge", network.bridge}, {"cidr", network.cidr.str()},          {"gateway", network.gateway.str()}};
  if (network.cidr6) json["cidr6"] = network.cidr6->str();
  if (!network.domain.empty()) json["domain"] = network.domain;
  return json;
}

Json describe(const Node& node) {
  Json json{{"name", node.name},      {"domain", node.domain},      {"role", to_string(node.role)},
            {"cpus", node.cpus},      {"memoryBytes", node.memory}, {"diskBytes", node.disk},
            {"disks", Json::array()}, {"labels", node.labels}};
  json["address"] = node.address().str();
  for (const auto& disk : node.disks)
    json["disks"].push_back({{"sizeBytes", disk.size}, {"mount", disk.mount}, {"name", disk.name}});
  for (const auto& interface : node.interfaces) {
    Json entry{{"network", interface.network}, {"address", interface.address.str()}, {"mac", interface.mac.str()}};
    if (interface.address6) entry["address6"] = interface.address6->str();
    json["interfaces"].push_back(entry);
  }
  return json;
}

}  // namespace

std::string to_string(Accel accel) {
  return accel == Accel::kvm ? "kvm" : accel == Accel::tcg ? "tcg" : "auto";
}

std::string to_string(Role role) {
  return std::array{"control-plane", "worker", "machine"}.at(static_cast<std::size_t>(role));
}

std::string to_string(NetworkMode mode) {
  return std::array{"nat", "route", "isolated", "bridge", "existing"}.at(static_cast<std::size_t>(mode));
}

bool is_listed_before(const Guest& one, const Guest& other) {
  return std::tuple(one.role, one.name.size(), one.name) < std::tuple(other.role, other.name.size(), other.name);
}

const Network& Cluster::network(const std::string& network_name) const {
  return *std::ranges::find(networks, network_name, &Network::name);
}

const Node& Cluster::node(const std::string& node_name) const {
  return *std::ranges::find(nodes, node_name, &Node::name);
}

std::vector<Node> Cluster::nodes_with(Role role) const {
  auto chosen = nodes;
  std::erase_if(chosen, [&](const Node& node) { return node.role != role; });
  return chosen;
}

std::vector<Node> Cluster::kubernetes_nodes() const {
  auto chosen = nodes;
  std::erase_if(chosen, [](const Node& node) { return !node.in_kubernetes(); });
  return chosen;
}

bool Cluster::has_workers() const {
  return std::ranges::count(nodes, Role::worker, &Node::role) > 0;
}

std::map<std::string, Source> Cluster::images() const {
  std::map<std::string, Source> all;
  for (const auto& it : nodes) {
    if (!it.blank) all.emplace(it.image_name, it.image);
  }
  return all;
}

bool Cluster::can_be_cloned() const {
  return takes_payload() && std::ranges::none_of(networks, &Network::is_shared);
}

Ip Cluster::api_address() const {
  return kubernetes.vip.value_or(first_control_plane().address());
}

std::string Cluster::api_url() const {
  return api_endpoint(api_address()).https_url();
}

Endpoint Cluster::registry_endpoint() const {
  return {first_control_plane().address().str(), registry_port};
}

Cluster Cluster::without_logins() const {
  Cluster copy = *this;
  copy.trust.logins.clear();
  return copy;
}

StringMap Cluster::proxy_variables() const {
  if (proxy.url.empty()) return {};
  Strings direct{"localhost", "127.0.0.1", "::1", ".svc", ".cluster.local"};
  for (const auto& patch : kubernetes.patches) {
    if (const auto domain = text_at(patch, "/networking/dnsDomain"); !domain.empty()) direct.push_back("." + domain);
  }
  for (const auto& network : networks) {
    direct.push_back(network.cidr.str());
    if (network.cidr6) direct.push_back(network.cidr6->str());
    if (!network.domain.empty()) direct.push_back("." + network.domain);
  }
  for (const auto& more : {texts_of(kubernetes.pod_subnets), texts_of(kubernetes.service_subnets), proxy.exceptions})
    direct.insert(direct.end(), more.begin(), more.end());
  return {{"http_proxy", proxy.url}, {"https_proxy", proxy.url}, {"no_proxy", join(direct, ",")}};
}

StringMap Kubernetes::flags_for(const std::string& component) const {
  StringMap flags;
  const auto add = [&](const char* flag, const std::map<std::string, bool>& switches) {
    Strings pairs;
    for (const auto& [name, is_on] : switches) pairs.push_back(name + (is_on ? "=true" : "=false"));
    if (!pairs.empty()) flags[flag] = join(pairs, ",");
  };
  add("feature-gates", feature_gates);
  if (component == "kube-apiserver") add("runtime-config", runtime_config);
  return flags;
}

Json describe(const Cluster& cluster) {
  const auto& kubernetes = cluster.kubernetes;
  Json json{{"name", cluster.name},
            {"distro", cluster.traits().name},
            {"image", printable_url(cluster.image_name)},
            {"kubernetes",
             {{"version", kubernetes.version.str()},
              {"endpoint", cluster.api_url()},
              {"podSubnet", join(texts_of(kubernetes.pod_subnets), ",")},
              {"serviceSubnet", join(texts_of(kubernetes.service_subnets), ",")},
              {"cni", kubernetes.cni.name}}}};
  if (kubernetes.vip) json["kubernetes"]["vip"] = kubernetes.vip->str();
  if (cluster.distro == Distro::talos) json["talos"] = {{"version", "v" + cluster.talos_version.str()}};
  if (cluster.distro != Distro::talos) json["runtime"] = cluster.runtime.name;
  if (!cluster.registry.empty()) json["registry"] = cluster.registry;
  for (const auto& network : cluster.networks) json["networks"].push_back(describe(network));
  for (const auto& node : cluster.nodes) json["nodes"].push_back(describe(node));
  json["addons"] = Json::array();
  for (const auto& addon : cluster.addons) json["addons"].push_back(addon.name);
  return json;
}

}  // namespace k8slab
