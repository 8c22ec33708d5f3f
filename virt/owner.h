#pragma once

#include <set>

#include "cluster/cluster.h"

namespace k8slab {

/// A node's DHCP and DNS entries in a libvirt network.
struct Reservation {
  std::string network;
  Mac mac;
  Ip address;
  /// The first is also the DHCP entry's.
  Strings names;

  bool operator==(const Reservation&) const = default;
};

/// k8slab's mark on a domain or a network. It also lists what cannot carry a mark of its own.
struct Owner {
  std::string cluster;
  /// Ties the cluster to the folder that holds its keys.
  std::string id;
  std::string pool;
  std::set<std::string> volumes;
  std::set<std::string> filters;
  std::vector<Reservation> reservations;
  /// What the cluster file said when the object was made or last changed.
  StringMap facts;

  std::string fact(const std::string& name) const { return facts.contains(name) ? facts.at(name) : ""; }
  bool operator==(const Owner&) const = default;
};

}  // namespace k8slab
