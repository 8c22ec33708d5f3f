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

/// When `gc` may remove a cluster.
struct Lifetime {
  /// As `format_time` writes it; empty for never.
  std::string expires;
  /// What `expires` is counted from anew whenever the cluster is used.
  std::optional<Duration> ttl;
  /// The `host_lock_scope` of the `k8slab run` that is to take it down; empty if there is none.
  std::string runner;
  /// A failed `k8slab run` has left it to be looked at, however little of it there is.
  bool is_kept = false;

  bool operator==(const Lifetime&) const = default;
};

inline constexpr const char* cache_title = "the cache";

/// What all of a clone's domains and networks say of it.
struct Descent {
  /// The snapshot that it was made from, as "lab/clean", or `cache_title`.
  std::string source;
  /// The cluster that its guests believe they are, however many clones lie between.
  std::string origin;
  /// On its nodes: the address of the API as they know it.
  std::optional<Ip> inner_api;
  /// On its access network, until its nodes have their clocks and their network.
  bool is_unfinished = false;

  bool is_from_cache() const { return source == cache_title; }
  bool operator==(const Descent&) const = default;
};

/// What a node's agent can be asked. The first kind only sets the clock and the address, and flushes the disks.
enum class Agent { none, fixed_requests, scripts };

/// k8slab's mark on a domain or a network. It also lists what cannot carry a mark of its own.
struct Mark {
  std::string cluster;
  /// Ties the cluster to the folder that holds its keys.
  std::string id;
  std::string pool;
  std::set<std::string> volumes;
  std::set<std::string> filters;
  std::vector<Reservation> reservations;
  /// The name of what carries it. The other is empty.
  std::string domain;
  std::string network;
  Lifetime lifetime;
  std::optional<Descent> clone;
  /// The network stands for a cluster of which only snapshots were imported.
  bool is_imported = false;

  /// Where the hypervisor reaches the node, and the cluster's API.
  std::optional<Ip> address;
  std::optional<Ip> api;
  Agent agent = Agent::none;
  /// A control plane that has not begun to join etcd, or has left it, and so does not count towards the quorum.
  bool is_outside_etcd = false;
  /// The node has stood still since its clock was last set.
  bool is_clock_behind = false;
  /// It has not yet become Ready with the kernel and the arguments that it has now.
  bool is_kernel_untried = false;
  /// It has disks or interfaces that its guest has not been told to use.
  bool has_unused_devices = false;
  Strings faults;

  /// What the cluster file said when the object was made or last changed. `records/` reads and writes these.
  StringMap settings;
  /// Its format is one that this release cannot read.
  bool is_too_new = false;

  /// An empty value takes the setting out.
  void note(const StringMap& changed_settings);
  bool operator==(const Mark&) const = default;
};

/// All but a mark's owner and its lists is stored as facts, which are pairs of texts.
StringMap facts_of(const Mark& mark);
Mark with_facts(Mark mark, StringMap facts);

/// The mark in the XML of a domain or a network.
std::optional<Mark> mark_in(const std::string& xml);

/// Throws if the mark is the cluster's and too new, so that such a cluster is left alone and stops no other.
bool belongs_to(const std::optional<Mark>& mark, const std::string& cluster);

}  // namespace k8slab
