#pragma once

#include "records/records.h"
#include "snapshots/snapshot.h"

namespace k8slab {

/// The name that one cluster's domain or network has in another cluster.
std::string renamed(const std::string& name, const std::string& from_cluster, const std::string& to_cluster);

/// A cluster as its guests know it, which in a clone or a snapshot only the marks tell.
struct Origin {
  /// Takes the marks of one cluster's domains and networks.
  explicit Origin(const std::vector<Mark>& marks);

  std::string name;
  /// That of the cluster which has these marks.
  std::string owner;
  /// Control planes first.
  std::vector<Mark> nodes;
  /// By the name in the cluster file. One that k8slab did not make is not among them.
  std::map<std::string, Mark> networks;

  NodeRecord record() const { return node_record(nodes.front()); }
  /// The first of the file's.
  Network main_network() const;
};

/// The marks in a snapshot's definitions. Throws `Damaged` if one is missing.
std::vector<Mark> marks_in(const Snapshot& snapshot);

/// Throws, with what to do, unless the snapshot can be cloned.
Origin cloneable_origin(const Snapshot& snapshot);

/// Whether the command that made this clone ended before it had its clocks and its network.
bool is_unfinished_clone(const std::vector<Mark>& marks);

}  // namespace k8slab
