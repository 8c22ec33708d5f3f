#include "virt/filters.h"

#include <algorithm>

#include "cluster/allocation.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

using FilterHandle = Handle<virNWFilter, virNWFilterFree>;

FilterHandle find_filter(const Connection& connection, const std::string& name) {
  return FilterHandle(check_lookup(virNWFilterLookupByName(connection.get(), name.c_str()), VIR_ERR_NO_NWFILTER,
                                   "look up the filter " + name));
}

std::string element_for(const std::string& protocol, bool v6) {
  if (!v6) return protocol;
  return protocol == "icmp" ? "icmpv6" : protocol + "-ipv6";
}

void add_rule(pugi::xml_node filter, const char* action, const char* direction, const AllowRule& rule) {
  for (const bool v6 : {false, true}) {
    if (rule.from && rule.from->base.v6 != v6) continue;
    Attributes match;
    if (rule.from) match = {{"srcipaddr", rule.from->base.str()}, {"srcipmask", std::to_string(rule.from->prefix)}};
    if (rule.first_port != 0) {
      match.insert(match.end(),
                   {{"dstportstart", std::to_string(rule.first_port)}, {"dstportend", std::to_string(rule.last_port)}});
    }
    const char* priority = std::string_view(action) == "drop" ? "1000" : "500";
    add(add(filter, "rule", {{"action", action}, {"direction", direction}, {"priority", priority}}),
        element_for(rule.protocol, v6).c_str(), match);
  }
}

constexpr const char* own_subnet_priority = "300";

void add_outbound_rule(pugi::xml_node filter, const char* action, const char* priority, const Cidr& to) {
  Attributes match{{"dstipaddr", to.base.str()}, {"dstipmask", std::to_string(to.prefix)}};
  if (std::string_view(action) == "drop") match.emplace_back("state", "NEW");
  add(add(filter, "rule", {{"action", action}, {"direction", "out"}, {"priority", priority}}), "all", match);
}

/// What the cluster needs whatever the user allows: its own traffic, DHCP, neighbour discovery, and k8slab's access.
std::vector<AllowRule> standing_rules(const Cluster& cluster, const Network& network) {
  const auto only = [](Ip address) { return Cidr::around(address, address.bits()); };
  std::vector<AllowRule> rules{{"udp", 68, 68}};
  if (network.cidr6) rules.push_back({.protocol = "icmp", .from = Cidr::parse("fe80::/10")});
  if (network.cidr6) rules.push_back({.protocol = "icmp", .from = network.cidr6});
  for (const auto& subnet : cluster.kubernetes.pod_subnets) rules.push_back({.protocol = "all", .from = subnet});
  if (cluster.kubernetes.vip) rules.push_back({.protocol = "all", .from = only(*cluster.kubernetes.vip)});
  for (const auto& node : cluster.nodes) {
    for (const auto& interface : node.interfaces) {
      rules.push_back({.protocol = "all", .from = only(interface.address)});
      if (interface.address6) rules.push_back({.protocol = "all", .from = only(*interface.address6)});
    }
  }
  // On a bridge, k8slab may come from any address of the subnet.
  const Cidr manager = network.mode == NetworkMode::bridge ? network.cidr : only(network.gateway);
  for (const int port : {cluster.traits().management_port, api_port}) rules.push_back({"tcp", port, port, manager});
  for (const auto& offered : cluster.ports) rules.push_back({"tcp", offered.port, offered.port, manager});
  return rules;
}

}  // namespace

std::string filter_name(const Cluster& cluster, const Network& network) {
  return "k8slab." + cluster.name + "." + network.name;
}

std::string filter_xml(const Cluster& cluster, const Network& network) {
  pugi::xml_document document;
  auto filter = add(document, "filter", {{"name", filter_name(cluster, network)}, {"chain", "root"}});
  // What a filter lets out skips the rules by which libvirt keeps its networks apart.
  if (std::ranges::none_of(subnets_of(cluster), [](const Cidr& own) { return own.overlaps(clone_range()); }))
    add_outbound_rule(filter, "drop", "400", clone_range());
  add_rule(filter, "accept", "out", {"all"});
  for (const auto& rules : {standing_rules(cluster, network), *network.allow}) {
    for (const auto& rule : rules) add_rule(filter, "accept", "in", rule);
  }
  add_rule(filter, "drop", "inout", {"all"});
  return to_text(document);
}

std::string cloned_filter(const std::string& xml, const std::string& name, Ip old_gateway, const Network& access) {
  const auto document = parse_xml(xml);
  auto filter = document.document_element();
  filter.attribute("name") = name.c_str();
  // That of an earlier clone.
  filter.remove_child(filter.find_child_by_attribute("rule", "priority", own_subnet_priority));
  add_outbound_rule(filter, "accept", own_subnet_priority, access.cidr);
  for (const auto& found : filter.select_nodes("rule/*[@srcipaddr]")) {
    const auto match = found.node();
    const auto source =
        Cidr::parse(std::string(match.attribute("srcipaddr").value()) + "/" + match.attribute("srcipmask").value());
    if (!source || !source->contains(old_gateway)) continue;
    const auto twin = filter.insert_copy_after(match.parent(), match.parent()).first_child();
    twin.attribute("srcipaddr") = access.gateway.str().c_str();
    twin.attribute("srcipmask") = access.gateway.bits();
  }
  return to_text(document);
}

bool has_filter(const Connection& connection, const std::string& name) {
  return find_filter(connection, name) != nullptr;
}

std::string filter_definition(const Connection& connection, const std::string& name) {
  auto document = take_xml(virNWFilterGetXMLDesc(find_filter(connection, name).get(), 0), "read the filter " + name);
  document.document_element().remove_child("uuid");
  return to_text(document);
}

void define_filter(const Connection& connection, const std::string& name, const std::string& xml) {
  const std::string definition = with_uuid_of(find_filter(connection, name), virNWFilterGetUUIDString, xml);
  const FilterHandle filter(
      check(virNWFilterDefineXML(connection.get(), definition.c_str()), "define the filter " + name));
}

void remove_filter(const Connection& connection, const std::string& name) {
  if (const auto filter = find_filter(connection, name))
    check(virNWFilterUndefine(filter.get()), "remove the filter " + name);
}

}  // namespace k8slab
