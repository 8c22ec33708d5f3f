#pragma once

#include "lifecycle/lab.h"

namespace k8slab {

/// What a snapshot holds besides memory and disks.
struct Snapshot {
  struct Machine {
    std::string definition;
    Strings disks;
    std::set<std::string> filters;
  };

  std::string name;
  std::string saved;
  /// By domain.
  std::map<std::string, Machine> machines;
  /// The journal's sections about the guests.
  Json journal;
};

/// A cluster's snapshots, as volumes beside each node's own. One exists from the moment that its index is written.
class SnapshotStore {
 public:
  explicit SnapshotStore(Lab& lab);

  /// Where the snapshot keeps its copy of a disk.
  std::string volume(const std::string& snapshot, const std::string& disk) const;
  std::string memory_volume(const std::string& snapshot, const Node& node) const;

  Strings names() const;
  /// Throws an error that lists the snapshots that there are.
  Snapshot read(const std::string& name) const;
  void write(const Snapshot& snapshot) const;
  Bytes size_of(const std::string& name) const;
  /// Removes the index first, and then whatever else there is of it.
  void remove(const std::string& name) const;
  /// Removes what killed saves and deletions have left.
  void remove_incomplete() const;

 private:
  std::vector<const Pool*> pools() const;

  const Lab& lab_;
  std::string prefix_;
};

/// In lower case. Throws if it could not be part of a volume's name.
std::string snapshot_name(const std::string& given);

}  // namespace k8slab
