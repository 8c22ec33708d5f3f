#pragma once

#include "snapshots/store.h"

namespace k8slab {

/// Asked before anything is changed, with a line for each loss of data. It throws to say no.
using Confirm = std::function<void(const Strings& losses)>;

/// The return of a cluster to one of its snapshots.
class Restore {
 public:
  /// Changes nothing. Throws whatever would keep the snapshot from being restored, as far as that shows without reading
  /// its disks.
  Restore(ExistingCluster& cluster, const std::string& name);

  const Snapshot& snapshot() const { return snapshot_; }
  /// The instances that the cluster will have.
  const Instances& instances() const { return instances_; }
  /// Those that the snapshot lacks, which are removed, and that still have a disk.
  Instances losses() const;

  /// Returns when the cluster is Ready. The present state is given up only once the snapshot's disks have proved whole.
  void run(std::optional<Duration> timeout, Reporter& reporter);

 private:
  Instance place(const std::string& domain, const Snapshot::Machine& machine) const;
  Instances outsiders() const;
  void check_volumes() const;
  void check_what_it_uses(const Instance& instance) const;
  void check_room() const;
  void check_digests(Reporter& reporter) const;
  void define_machines();

  ExistingCluster& cluster_;
  SnapshotStore store_;
  Snapshot snapshot_;
  Instances instances_;
};

void restore_snapshot(const Target& target, const std::string& name, std::optional<Duration> timeout,
                      const Confirm& confirm, Reporter& reporter);

/// Powers the nodes off and deletes their disks, which it returns. All go before any comes back, so that a restore that
/// is cut short leaves no mix of two times.
Strings discard_machines(const ExistingCluster& cluster);

}  // namespace k8slab
