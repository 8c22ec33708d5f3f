#pragma once

#include <ctime>

#include "virt/connection.h"
#include "virt/mark.h"

namespace k8slab {

/// An entry of a network's DHCP or DNS. A DNS entry has no MAC.
struct HostEntry {
  std::optional<Mac> mac;
  Ip address;
  Strings names;
};

struct Lease {
  Mac mac;
  Ip address;
  std::time_t expires = 0;
};

struct NetworkInfo {
  std::string name;
  bool active = false;
  bool autostart = false;
  /// It needs the host to forward its packets.
  bool forwards = false;
  /// It also lets packets from outside in.
  bool is_routed = false;
  std::string bridge;
  std::optional<Mark> mark;
  std::vector<Cidr> subnets;
  /// The IPv4 subnet that has DHCP, if any, and the host's address in it.
  std::optional<Cidr> dhcp_subnet;
  Ip gateway;
  /// Of the running network and of its definition together.
  std::vector<HostEntry> entries;
};

std::vector<NetworkInfo> list_networks(const Connection& connection);
std::vector<Lease> list_leases(const Connection& connection, const std::string& network);

void define_network(const Connection& connection, const std::string& name, const std::string& xml);
void set_network_mark(const Connection& connection, const std::string& name, const Mark& mark);
void set_network_autostart(const Connection& connection, const std::string& name, bool autostart);
/// Does nothing to a network that runs.
void start_network(const Connection& connection, const std::string& name);
void stop_network(const Connection& connection, const std::string& name);
std::string network_definition(const Connection& connection, const std::string& name);

/// Also drops its leases. A network that is gone counts as done.
void remove_network(const Connection& connection, const std::string& name);

/// Whether the entry was made for one of these reservations, perhaps with another address.
bool is_entry_of(const HostEntry& entry, const std::vector<Reservation>& reservations);

/// Leaves exactly `wanted` of the entries that belong to `wanted` or `unwanted`, both in the running network and in its
/// definition. Other entries stay as they are.
void update_reservations(const Connection& connection, const std::string& network, std::vector<Reservation> wanted,
                         std::vector<Reservation> unwanted);

}  // namespace k8slab
