#include <fmt/format.h>

#include "cloudinit/seed.h"

namespace k8slab {
namespace {

Json configure(const Network& network, const Interface& interface, std::size_t index) {
  const bool first = index == 0;
  Json config{{"match", {{"macaddress", interface.mac.str()}}}};
  if (network.has_dhcp()) {
    // By MAC, a rebuilt node gets its lease back, and nodes from one image cannot share an identity.
    config.update({{"dhcp4", true}, {"dhcp-identifier", "mac"}});
    if (!first) config["dhcp4-overrides"] = {{"use-routes", false}, {"use-dns", false}};
    // The node has its name, and networkd would start a service to set it again.
    config["dhcp4-overrides"]["use-hostname"] = false;
  } else {
    config["addresses"].push_back(fmt::format("{}/{}", interface.address.str(), network.cidr.prefix));
    if (first) config["nameservers"]["addresses"] = texts_of(network.name_servers());
  }
  if (first && !network.domain.empty()) {
    config["nameservers"]["search"] = Strings{network.domain};
    // Without netplan, cloud-init gives up on a domain that has no server. This one is the lease's.
    config["nameservers"].emplace("addresses", Strings{network.gateway.str()});
  }
  if (first && !network.offers_default_route()) {
    config["routes"].push_back({{"to", "0.0.0.0/0"}, {"via", network.gateway.str()}, {"on-link", true}});
  }
  if (interface.address6) {
    config["accept-ra"] = false;
    config["addresses"].push_back(interface.address6->str() + "/64");
    if (first) config["routes"].push_back({{"to", "::/0"}, {"via", network.gateway6().str()}});
  }
  if (network.mtu != 0) config["mtu"] = network.mtu;
  return config;
}

}  // namespace

std::string interface_label(std::size_t index) {
  return "net" + std::to_string(index);
}

Json network_config(const Cluster& cluster, const Node& node) {
  Json ethernets;
  for (std::size_t index = 0; index < node.interfaces.size(); ++index) {
    const auto& interface = node.interfaces[index];
    // Only a label: the interface keeps its name, since cloud-init cannot rename one that the initramfs brought up.
    Json& config = ethernets[interface_label(index)] = configure(cluster.network(interface.network), interface, index);
    // In a clone nothing renews the lease, or gives it again when a cable is put back.
    if (cluster.can_be_cloned()) config.update({{"critical", true}, {"ignore-carrier", true}});
  }
  return {{"version", 2}, {"ethernets", ethernets}};
}

}  // namespace k8slab
