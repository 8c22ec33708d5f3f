#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

struct Garbage {
  /// "cluster", "snapshot" or "volume".
  std::string kind;
  std::string name;
  std::string reason;
};

/// Takes the cluster down if it has expired, or is what a killed command left. Otherwise removes its unfinished
/// snapshots.
std::vector<Garbage> collect_cluster(const Target& target, bool dry_run, Reporter& reporter);

/// Removes the locks, the layers and the half-made shared volumes that killed commands left.
std::vector<Garbage> collect_volumes(const Hypervisor& hypervisor, bool dry_run);

}  // namespace k8slab
