#pragma once

#include "snapshots/snapshot.h"
#include "state/existing_cluster.h"

namespace k8slab {

/// The snapshots that these volumes hold of the cluster with this id, and whether each is finished.
std::map<std::string, bool> snapshots_among(const std::set<std::string>& volumes, const std::string& id);

/// Volumes carry no mark, so for snapshots whose cluster is not there, a network that never starts carries it.
void define_holder(Hypervisor& hypervisor, const std::string& cluster);

/// A cluster's snapshots, as volumes beside each node's own. One is finished from the moment that its index is written.
class SnapshotStore {
 public:
  /// Throws if libvirt has nothing of the cluster. It need have no nodes, as after an import.
  SnapshotStore(Hypervisors& hypervisors, ClusterFolder folder);
  explicit SnapshotStore(ExistingCluster& cluster) : SnapshotStore(cluster.hypervisors, cluster.folder) {}

  /// The first that has anything of the cluster. It holds the indexes.
  Hypervisor& first_hypervisor() const;
  /// The one that has the machine's memory. Throws `Damaged` if none has.
  const Pool& pool_of(const Snapshot& snapshot, const std::string& domain) const;
  /// Where the snapshot keeps its copy of a disk.
  std::string volume(const std::string& snapshot, const std::string& disk) const;
  std::string memory_volume(const std::string& snapshot, const std::string& domain) const;

  /// Makes libvirt see what it has written without telling the pools, such as memory.
  void refresh() const;

  /// Those that have any volume, finished or not.
  std::set<std::string> names() const;
  bool is_finished(const std::string& name) const;
  /// Throws an error that lists the snapshots that there are.
  void expect(const std::string& name) const;
  /// Throws if the folder is that of a namesake. Imported snapshots have no folder.
  void expect_own() const;
  /// Throws `Damaged` if it is unfinished, or its index is unreadable.
  Snapshot read(const std::string& name) const;
  void write(const Snapshot& snapshot) const;
  /// Of each, with its layers, which it may share.
  std::map<std::string, Bytes> sizes() const;
  /// Removes the index first, and then whatever else there is of it. A layer stays while a disk needs it.
  void remove(const std::string& name) const;
  /// The last imported snapshot takes with it the network that held the mark.
  void remove_holder_if_empty() const;
  /// What killed saves and deletions have left. Empty without the cluster's folder, as only that lists all its hosts.
  Strings unfinished() const;

 private:
  std::vector<const Pool*> pools() const;
  std::map<std::string, bool> list() const;

  bool is_imported() const { return mark_.is_imported; }

  Hypervisors& hypervisors_;
  ClusterFolder folder_;
  Mark mark_;
  std::string prefix_;
};

}  // namespace k8slab
