#include "virt/networks.h"

#include <algorithm>
#include <bit>

#include "virt/internal.h"

namespace k8slab {
namespace {

constexpr const char* dhcp_hosts = "/network/ip[not(@family='ipv6')]/dhcp/host";
constexpr const char* dns_hosts = "/network/dns/host";

NetworkHandle existing_network(const Connection& connection, const std::string& name) {
  return NetworkHandle(check(virNetworkLookupByName(connection.get(), name.c_str()), "find the network " + name));
}

pugi::xml_document read_xml(const NetworkHandle& network, bool live) {
  const std::string action = std::string("read the network ") + virNetworkGetName(network.get());
  return take_xml(virNetworkGetXMLDesc(network.get(), live ? 0 : VIR_NETWORK_XML_INACTIVE), action);
}

HostEntry read_entry(const pugi::xml_node& host) {
  HostEntry entry{Mac::parse(host.attribute("mac").value()), Ip::parse(host.attribute("ip").value()).value_or(Ip())};
  if (!host.attribute("name").empty()) entry.names.emplace_back(host.attribute("name").value());
  for (const auto& name : host.children("hostname")) entry.names.emplace_back(name.text().get());
  return entry;
}

void read_subnets(const pugi::xml_node& root, NetworkInfo& info) {
  for (const auto& element : root.children("ip")) {
    const auto address = Ip::parse(element.attribute("address").value());
    if (!address) continue;
    const auto mask = Ip::parse(element.attribute("netmask").value());
    const int prefix = mask ? std::popcount(static_cast<std::uint32_t>(mask->value))
                            : element.attribute("prefix").as_int(address->v6 ? 64 : 24);
    info.subnets.push_back(Cidr::around(*address, prefix));
    if (address->v6 || (info.dhcp_subnet && element.child("dhcp").empty())) continue;
    if (!element.child("dhcp").empty() || info.mark) {
      info.dhcp_subnet = info.subnets.back();
      info.gateway = *address;
    }
  }
}

NetworkInfo describe(const NetworkHandle& network) {
  const auto live = read_xml(network, true);
  const auto stored = read_xml(network, false);
  NetworkInfo info{.name = virNetworkGetName(network.get()),
                   .bridge = live.document_element().child("bridge").attribute("name").value(),
                   .mark = read_mark(stored.document_element())};
  if (info.mark && info.mark->network != info.name) info.mark.reset();
  info.forwards = !live.select_node("/network[forward][ip]").node().empty();
  info.is_routed = !live.select_node("/network/forward[@mode='route' or @mode='open']").node().empty();
  read_subnets(live.document_element(), info);
  for (const auto* document : {&live, &stored}) {
    for (const char* path : {dhcp_hosts, dns_hosts}) {
      for (const auto& host : document->select_nodes(path)) info.entries.push_back(read_entry(host.node()));
    }
  }
  return info;
}

std::vector<NetworkHandle> all_networks(const Connection& connection, unsigned flags) {
  virNetworkPtr* array = nullptr;
  const int count = virConnectListAllNetworks(connection.get(), &array, flags);
  check(count, "list networks");
  return take_all<NetworkHandle>(array, count);
}

/// The place among the <ip> elements of the IPv4 one that has DHCP, else of the first IPv4 one.
int dhcp_index(const pugi::xml_document& document) {
  auto ip = document.select_node("/network/ip[not(@family='ipv6')][dhcp]").node();
  if (ip.empty()) ip = document.select_node("/network/ip[not(@family='ipv6')]").node();
  return static_cast<int>(ip.select_nodes("preceding-sibling::ip").size());
}

void update_section(const NetworkHandle& network, bool live, bool dhcp, const std::vector<Reservation>& wanted,
                    const std::vector<Reservation>& ours) {
  const auto document = read_xml(network, live);
  const auto update = [&](unsigned command, const pugi::xml_node& host) {
    check(
        virNetworkUpdate(network.get(), command, dhcp ? VIR_NETWORK_SECTION_IP_DHCP_HOST : VIR_NETWORK_SECTION_DNS_HOST,
                         dhcp ? dhcp_index(document) : -1, to_text(host).c_str(),
                         live ? VIR_NETWORK_UPDATE_AFFECT_LIVE : VIR_NETWORK_UPDATE_AFFECT_CONFIG),
        std::string("update the hosts of the network ") + virNetworkGetName(network.get()));
  };
  auto missing = wanted;
  for (const auto& host : document.select_nodes(dhcp ? dhcp_hosts : dns_hosts)) {
    const HostEntry entry = read_entry(host.node());
    const auto is_same = [&](const Reservation& other) {
      return entry.address == other.address &&
             (dhcp ? entry.mac == other.mac && entry.names == Strings{other.names.front()}
                   : entry.names == other.names);
    };
    if (is_entry_of(entry, ours) && std::erase_if(missing, is_same) == 0)
      update(VIR_NETWORK_UPDATE_COMMAND_DELETE, host.node());
  }
  for (const auto& entry : missing) {
    pugi::xml_document host;
    update(VIR_NETWORK_UPDATE_COMMAND_ADD_LAST, (dhcp ? add_dhcp_host : add_dns_host)(host, entry));
  }
}

}  // namespace

std::vector<NetworkInfo> list_networks(const Connection& connection) {
  const auto all = all_networks(connection, 0);
  const auto active = names_of(all_networks(connection, VIR_CONNECT_LIST_NETWORKS_ACTIVE), virNetworkGetName);
  const auto automatic = names_of(all_networks(connection, VIR_CONNECT_LIST_NETWORKS_AUTOSTART), virNetworkGetName);
  std::vector<NetworkInfo> networks;
  for (const auto& network : all) {
    try {
      NetworkInfo& info = networks.emplace_back(describe(network));
      info.active = active.contains(info.name);
      info.autostart = automatic.contains(info.name);
    } catch (const Error&) {
      if (virGetLastErrorCode() != VIR_ERR_NO_NETWORK) throw;
    }
  }
  return networks;
}

std::vector<Lease> list_leases(const Connection& connection, const std::string& network) {
  const auto handle = existing_network(connection, network);
  virNetworkDHCPLeasePtr* array = nullptr;
  const int count = virNetworkGetDHCPLeases(handle.get(), nullptr, &array, 0);
  check(count, "list the leases of " + network);
  std::vector<Lease> leases;
  for (const auto& lease : take_all<Handle<virNetworkDHCPLease, virNetworkDHCPLeaseFree>>(array, count)) {
    if (lease->mac == nullptr || lease->ipaddr == nullptr) continue;
    leases.push_back(
        {Mac::parse(lease->mac).value_or(Mac()), Ip::parse(lease->ipaddr).value_or(Ip()), lease->expirytime});
  }
  return leases;
}

void define_network(const Connection& connection, const std::string& name, const std::string& xml) {
  const NetworkHandle network(check(virNetworkDefineXML(connection.get(), xml.c_str()), "define the network " + name));
}

void set_network_mark(const Connection& connection, const std::string& name, const Mark& mark) {
  // libvirt 9.0 has no call for a network's metadata, but its definition can be replaced while it runs.
  const auto document = read_xml(existing_network(connection, name), false);
  write_mark(document.document_element(), mark);
  define_network(connection, name, to_text(document));
}

void set_network_autostart(const Connection& connection, const std::string& name, bool autostart) {
  check(virNetworkSetAutostart(existing_network(connection, name).get(), autostart ? 1 : 0),
        "set autostart on " + name);
}

void start_network(const Connection& connection, const std::string& name) {
  const auto network = existing_network(connection, name);
  if (virNetworkIsActive(network.get()) != 1) check(virNetworkCreate(network.get()), "start the network " + name);
}

void stop_network(const Connection& connection, const std::string& name) {
  const auto network = find_network(connection, name);
  if (network && check_true(virNetworkIsActive(network.get()), "read the network " + name))
    check(virNetworkDestroy(network.get()), "stop the network " + name);
}

void remove_network(const Connection& connection, const std::string& name) {
  stop_network(connection, name);
  if (const auto network = find_network(connection, name))
    check(virNetworkUndefine(network.get()), "undefine the network " + name);
}

std::string network_definition(const Connection& connection, const std::string& name) {
  return to_text(read_xml(existing_network(connection, name), true));
}

bool is_entry_of(const HostEntry& entry, const std::vector<Reservation>& reservations) {
  return std::ranges::any_of(reservations, [&](const Reservation& reservation) {
    const bool same_name = !entry.names.empty() && entry.names.front() == reservation.names.front();
    return same_name && (!entry.mac || entry.mac == reservation.mac);
  });
}

void update_reservations(const Connection& connection, const std::string& network, std::vector<Reservation> wanted,
                         std::vector<Reservation> unwanted) {
  const auto elsewhere = [&](const Reservation& entry) { return entry.network != network; };
  std::erase_if(wanted, elsewhere);
  std::erase_if(unwanted, elsewhere);
  unwanted.insert(unwanted.end(), wanted.begin(), wanted.end());
  const auto handle = find_network(connection, network);
  if (!handle || unwanted.empty()) return;
  for (const bool live : {false, true}) {
    if (!check_true((live ? virNetworkIsActive : virNetworkIsPersistent)(handle.get()), "read the network " + network))
      continue;
    for (const bool dhcp : {true, false}) update_section(handle, live, dhcp, wanted, unwanted);
  }
}

}  // namespace k8slab
