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
struct Mark {
  std::string cluster;
  /// Ties the cluster to the folder that holds its keys.
  std::string id;
  std::string pool;
  std::set<std::string> volumes;
  std::set<std::string> filters;
  std::vector<Reservation> reservations;
  /// What the cluster file said when the object was made or last changed.
  StringMap facts;
  /// Its format is one that this release cannot read.
  bool is_too_new = false;

  std::string fact(const std::string& name) const { return facts.contains(name) ? facts.at(name) : ""; }
  bool is_of_a_clone() const;
  bool is_imported() const;
  bool has_kvm() const { return fact("libvirt.accel") == to_string(Accel::kvm); }
  Distro distro() const { return distro_named(fact("distro")); }
  bool operator==(const Mark&) const = default;
};

/// Set on a node that was given the agent at its first boot.
inline constexpr const char* agent_fact = "agent";
/// Set on a node of Talos 1.13 or later, once its configuration has what the image cache and clones need.
inline constexpr const char* talos_clone_fact = "settings for the image cache and clones";
/// The hypervisor's folders that the node mounts.
inline constexpr const char* folders_fact = "mounts.folders";

/// Set on all that a clone has: the snapshot that it was made from, as "lab/clean".
inline constexpr const char* clone_of_fact = "clone.of";
/// The address of the API as a clone's nodes know it.
inline constexpr const char* inner_api_fact = "clone.api";
/// Set on the network that stands for a cluster of which only snapshots were imported.
inline constexpr const char* imported_fact = "imported";

/// The mark in the XML of a domain or a network.
std::optional<Mark> mark_in(const std::string& xml);

/// Throws if the mark is the cluster's and too new, so that such a cluster is left alone and stops no other.
bool belongs_to(const std::optional<Mark>& mark, const std::string& cluster);

/// The guest that a domain's mark describes. It has only its first address.
Guest guest_of(const Mark& mark);

}  // namespace k8slab
