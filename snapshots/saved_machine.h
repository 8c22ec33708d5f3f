#pragma once

#include "snapshots/store.h"

namespace k8slab {

/// One machine of a snapshot. It gives itself to an instance that is defined and off: its own, or that of a clone.
struct SavedMachine {
  const SnapshotStore& store;
  const Snapshot& snapshot;
  std::string domain;

  void give_disks(const Instance& instance, Reporter& reporter) const;
  /// Leaves the instance paused. If QEMU refuses the memory, it warns and returns false.
  bool give_memory(const Instance& instance, const std::string& xml, Reporter& reporter) const;
};

void warn_of_boot(const Instance& instance, const std::string& reason, Reporter& reporter);

}  // namespace k8slab
