#pragma once

#include "lifecycle/lab.h"

namespace k8slab {

struct Garbage {
  /// "cluster" or "volume".
  std::string kind;
  std::string name;
  std::string reason;
};

/// Takes the cluster down if it has expired, or is what a killed command left.
std::optional<Garbage> collect_cluster(const Target& target, bool dry_run, Reporter& reporter);

/// Removes the shared volumes that killed commands left half made.
std::vector<Garbage> collect_volumes(const Site& site, bool dry_run);

}  // namespace k8slab
