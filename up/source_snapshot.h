#pragma once

#include "plan/plan.h"
#include "snapshots/store.h"

namespace k8slab {

/// The snapshot that a plan starts from. A clone does not hold up the commands on its original, so another of them may
/// delete this snapshot, or save it anew, at any moment.
class SourceSnapshot {
 public:
  /// `is_locked` says that the caller holds the lock of the cluster that has it.
  SourceSnapshot(Hypervisors& hypervisors, const std::string& cluster, const std::string& name, bool is_locked,
                 Reporter& reporter);

  const Snapshot& index() const { return observed_.index; }
  const ObservedSnapshot& observed() const { return observed_; }

  /// Throws unless it is whole, and the hypervisors have what else its machines use and room for their disks.
  void check(const Plan& plan, const ExistingCluster& site, Reporter& reporter) const;

  void give_disks(const Blueprint::Machine& machine, Reporter& reporter) const;
  /// Leaves the domain paused.
  void give_memory(const Blueprint::Machine& machine) const;

  /// Throws if it is no longer the one that was read. That also explains any other failure.
  void expect_unchanged() const;

 private:
  Snapshot read(const std::string& cluster, const std::string& name, Reporter& reporter) const;
  const Hypervisor& hypervisor_of(const Blueprint::Machine& machine) const;
  void locate_machines();
  void check_what_it_uses(const Blueprint::Machine& machine) const;
  void check_room(const Plan& plan, const ExistingCluster& site, const Hypervisor& hypervisor) const;
  void check_digests(const Plan& plan, Reporter& reporter) const;

  Hypervisors& hypervisors_;
  bool is_locked_;
  SnapshotStore store_;
  ObservedSnapshot observed_;
};

/// For a node whose memory cannot be resumed.
inline std::string boot_warning(const std::string& node, const std::string& reason) {
  return node + " boots from the snapshot's disks, as after a loss of power: " + reason;
}

}  // namespace k8slab
