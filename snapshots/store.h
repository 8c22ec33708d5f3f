#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// What a snapshot holds besides memory and disks.
struct Snapshot {
  struct Machine {
    std::string definition;
    /// The volumes that were copied.
    Strings disks;
    std::set<std::string> filters;
  };

  /// What a volume must be like. The digest is empty for one that does not pass through this machine.
  struct Seal {
    Bytes length = 0;
    std::string sha256;
  };

  std::string name;
  std::string saved;
  /// By domain.
  std::map<std::string, Machine> machines;
  /// The journal's sections about the guests.
  Json journal;
  /// The snapshot's own volumes and those that back them. An index need not have these, nor the next.
  std::map<std::string, Seal> seals;
  StringMap filter_definitions;
};

/// A cluster's snapshots, as volumes beside each node's own. One is finished from the moment that its index is written.
class SnapshotStore {
 public:
  explicit SnapshotStore(ExistingCluster& cluster);

  /// Where the snapshot keeps its copy of a disk.
  std::string volume(const std::string& snapshot, const std::string& disk) const;
  std::string memory_volume(const std::string& snapshot, const std::string& domain) const;

  /// Those that have any volume, finished or not.
  std::set<std::string> names() const;
  bool is_finished(const std::string& name) const;
  /// Throws an error that lists the snapshots that there are.
  void expect(const std::string& name) const;
  /// Throws `Damaged` if it is unfinished, or its index is unreadable.
  Snapshot read(const std::string& name) const;
  void write(const Snapshot& snapshot) const;
  Bytes size_of(const std::string& name) const;
  /// Removes the index first, and then whatever else there is of it.
  void remove(const std::string& name) const;
  /// What killed saves and deletions have left. Empty without the cluster's folder, as only that lists all its hosts.
  Strings unfinished() const;

 private:
  std::vector<const Pool*> pools() const;

  const ExistingCluster& cluster_;
  std::string prefix_;
};

/// In lower case. Throws if it could not be part of a volume's name.
std::string snapshot_name(const std::string& given);

/// What to do about a damaged snapshot.
std::string advice_to_delete(const std::string& snapshot);

}  // namespace k8slab
