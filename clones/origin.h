#pragma once

#include "snapshots/snapshot.h"
#include "virt/mark.h"

namespace k8slab {

/// The name of the cluster that a clone's guests believe they are, however many clones lie between.
inline constexpr const char* origin_fact = "clone.origin";
/// Set on a clone's access network until the clone has its clocks and its network.
inline constexpr const char* unfinished_fact = "clone.unfinished";

/// The name that one cluster's domain or network has in another cluster.
std::string renamed(const std::string& name, const std::string& from_cluster, const std::string& to_cluster);

/// A cluster as its guests know it, which in a clone or a snapshot only the marks tell.
struct Origin {
  /// The networks' facts are by libvirt's name, as `Snapshot::Heritage` has them.
  Origin(std::vector<Mark> node_marks, const std::map<std::string, StringMap>& network_facts);

  std::string name;
  /// That of the cluster which has these marks.
  std::string owner;
  /// Control planes first.
  std::vector<Mark> nodes;
  /// By the name in the cluster file. One that k8slab did not make is not among them.
  std::map<std::string, StringMap> networks;

  /// The first of the file's, with what the facts say of it.
  Network main_network() const;
  const DistroTraits& traits() const { return traits_of(nodes.front().distro()); }
};

/// The marks in a snapshot's definitions. Throws `Damaged` if one is missing.
std::vector<Mark> marks_in(const Snapshot& snapshot);

/// Throws, with what to do, unless the snapshot can be cloned.
Origin cloneable_origin(const Snapshot& snapshot);

/// With the addresses that the guest believes it has.
std::vector<Interface> interfaces_in(const Mark& mark);

}  // namespace k8slab
