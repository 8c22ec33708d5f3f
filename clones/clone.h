#pragma once

#include "clones/blueprint.h"
#include "snapshots/store.h"

namespace k8slab {

/// The making of a cluster from another's snapshot, on the hypervisor that has it.
class Cloning {
 public:
  /// Changes nothing. Throws if the snapshot is damaged, or cannot be cloned.
  Cloning(const Target& source, const std::string& snapshot, const std::string& name);

  const Snapshot& snapshot() const { return snapshot_; }
  const Origin& origin() const { return origin_; }
  /// Where the clone is to be found.
  Target target() const { return {folder_.cluster(), {hypervisors_.front().host}}; }
  bool is_name_taken() const { return !hypervisors_.front().marks_of(folder_.cluster()).empty(); }
  /// Whether its API is reached only through the hypervisor. Known after `run`.
  bool is_tunnelled() const { return is_tunnelled_; }

  /// Returns when the clone is Ready. No cluster may have its name.
  void run(const Lifetime& lifetime, std::optional<Duration> timeout, Phases& phases, Reporter& reporter);

 private:
  Hypervisor& hypervisor() { return hypervisors_.front(); }
  Blueprint define(const Lifetime& lifetime, Reporter& reporter);
  /// Returns whether every node's memory came back.
  bool restore(const Blueprint& blueprint, Reporter& reporter);

  std::string source_;
  ClusterFolder folder_;
  Hypervisors hypervisors_;
  SnapshotStore store_;
  Snapshot snapshot_;
  Origin origin_;
  bool is_tunnelled_ = false;
};

/// Whether the command that made this clone ended before it had its clocks and its network.
bool is_unfinished_clone(const std::vector<Mark>& marks);

}  // namespace k8slab
