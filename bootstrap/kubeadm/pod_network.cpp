#include "bootstrap/kubeadm/pod_network.h"

#include <fmt/format.h>

#include <algorithm>

#include "kube/client.h"

namespace k8slab {

PodSubnets pod_subnets_of(const Json& node_objects) {
  PodSubnets all;
  for (const auto& object : node_objects) {
    const Json subnets = field_at(object, "/spec/podCIDRs");
    PodSubnets own;
    for (const auto& text : subnets) {
      const Cidr subnet = Cidr::parse(text.get<std::string>()).value();
      for (const auto& entry : field_at(object, "/status/addresses")) {
        const auto address = Ip::parse(text_at(entry, "/address"));
        if (text_at(entry, "/type") != "InternalIP" || !address || address->v6 != subnet.base.v6) continue;
        own.push_back({text_at(object, "/metadata/name"), subnet, *address});
        break;
      }
    }
    if (own.size() == subnets.size()) all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::string bridge_configuration(const Cluster& cluster, const Node& node, const PodSubnets& subnets) {
  Json ranges;
  for (const auto& entry : subnets) {
    if (entry.node == node.name) ranges.push_back(Json::array({{{"subnet", entry.subnet.str()}}}));
  }
  Json bridge{{"type", "bridge"},
              {"bridge", "cni0"},
              {"isDefaultGateway", true},
              {"hairpinMode", true},
              // On tmpfs, so that a reboot frees the addresses of the pods that it ended.
              {"ipam", {{"type", "host-local"}, {"ranges", ranges}, {"dataDir", "/run/k8slab-ipam"}}}};
  if (const int mtu = cluster.networks.front().mtu; mtu != 0) bridge["mtu"] = mtu;
  const Json portmap{{"type", "portmap"}, {"capabilities", {{"portMappings", true}}}};
  return Json{{"cniVersion", "1.0.0"}, {"name", "k8slab"}, {"plugins", {bridge, portmap}}}.dump();
}

std::string pod_routes(const Cluster& cluster, const Node& node, const PodSubnets& subnets) {
  Strings lines;
  for (const auto& subnet : cluster.kubernetes.pod_subnets) lines.push_back("masquerade " + subnet.str());
  for (const auto& entry : subnets) {
    if (entry.node != node.name) lines.push_back(fmt::format("route {} {}", entry.subnet.str(), entry.via.str()));
  }
  return join(lines, "\n");
}

std::optional<std::string> founders_bridge_configuration(const Cluster& cluster, const Node& node) {
  const auto& kubernetes = cluster.kubernetes;
  // The first node to register gets the first subnet, unless a patch changes how they are dealt out.
  const auto may_interfere = [](const Json& patch) { return patch["kind"] == "ClusterConfiguration"; };
  if (!kubernetes.cni.is_catalogues("bridge") || std::ranges::any_of(kubernetes.patches, may_interfere))
    return std::nullopt;
  PodSubnets first;
  for (const auto& all : kubernetes.pod_subnets) first.push_back({node.name, {all.base, all.base.v6 ? 64 : 24}});
  return bridge_configuration(cluster, node, first);
}

}  // namespace k8slab
