#include "virt/network_xml.h"

#include "cluster/allocation.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

void add_forwarding(pugi::xml_node root, const Network& network) {
  if (network.mode == NetworkMode::isolated) return;
  auto forward = add(root, "forward", {{"mode", to_string(network.mode)}});
  if (network.mode == NetworkMode::nat && network.cidr6) add(forward, "nat", {{"ipv6", "yes"}});
}

void add_services(pugi::xml_node root, const Network& network, const std::vector<Reservation>& entries,
                  const std::vector<Reservation>& aliases) {
  if (network.mtu != 0) add(root, "mtu", {{"size", std::to_string(network.mtu)}});
  if (!network.domain.empty()) add(root, "domain", {{"name", network.domain}, {"localOnly", "yes"}});
  auto dns = add(root, "dns");
  for (const auto& server : network.dns) add(dns, "forwarder", {{"addr", server.str()}});

  auto dhcp = add(
      add(root, "ip", {{"address", network.gateway.str()}, {"prefix", std::to_string(network.cidr.prefix)}}), "dhcp");
  if (network.dhcp) add(dhcp, "range", {{"start", network.dhcp->first.str()}, {"end", network.dhcp->last.str()}});
  for (const auto& entry : entries) {
    add_dhcp_host(dhcp, entry);
    add_dns_host(dns, entry);
  }
  for (const auto& alias : aliases) add_dns_host(dns, alias);
  if (network.cidr6) add(root, "ip", {{"family", "ipv6"}, {"address", network.gateway6().str()}, {"prefix", "64"}});
}

}  // namespace

pugi::xml_node add_dhcp_host(pugi::xml_node parent, const Reservation& entry) {
  return add(parent, "host", {{"mac", entry.mac.str()}, {"name", entry.names.front()}, {"ip", entry.address.str()}});
}

pugi::xml_node add_dns_host(pugi::xml_node parent, const Reservation& entry) {
  auto host = add(parent, "host", {{"ip", entry.address.str()}});
  for (const auto& name : entry.names) add_text(host, "hostname", name);
  return host;
}

std::vector<Reservation> reservations_of(const Cluster& cluster, const Node& node) {
  std::vector<Reservation> entries;
  for (const auto& interface : node.interfaces) {
    const auto& network = cluster.network(interface.network);
    if (!network.has_dhcp()) continue;
    // Other clusters may share an existing network, and only the domain's name is unique among them.
    Strings names{network.mode == NetworkMode::existing ? node.domain : node.name};
    if (!network.domain.empty()) names.push_back(names.front() + "." + network.domain);
    entries.push_back({network.libvirt_name, interface.mac, interface.address, names});
  }
  return entries;
}

std::vector<Reservation> reservations_of(const Cluster& cluster) {
  std::vector<Reservation> all;
  for (const auto& node : cluster.nodes) std::ranges::copy(reservations_of(cluster, node), std::back_inserter(all));
  return all;
}

std::string network_xml(const Cluster& cluster, const Network& network, const Mark& mark) {
  auto entries = reservations_of(cluster);
  std::erase_if(entries, [&](const Reservation& it) { return it.network != network.libvirt_name; });
  return network_xml(network, mark, entries);
}

std::string network_xml(const Network& network, const Mark& mark, const std::vector<Reservation>& entries,
                        const std::vector<Reservation>& aliases) {
  pugi::xml_document document;
  auto root = add(document, "network");
  add_text(root, "name", network.libvirt_name);
  write_mark(root, mark);
  add_forwarding(root, network);
  auto bridge = add(root, "bridge", {{"name", network.bridge}});
  if (network.has_dhcp()) {
    bridge.append_attribute("stp") = "off";
    add_services(root, network, entries, aliases);
  }
  return to_text(document);
}

std::string segment_xml(const std::string& name, int mtu, const Mark& mark) {
  pugi::xml_document document;
  auto root = add(document, "network", {{"ipv6", "yes"}});
  add_text(root, "name", name);
  write_mark(root, mark);
  add(root, "bridge", {{"name", generated_bridge(name)}, {"stp", "off"}});
  if (mtu != 0) add(root, "mtu", {{"size", std::to_string(mtu)}});
  return to_text(document);
}

}  // namespace k8slab
