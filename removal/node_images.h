#pragma once

#include "state/hypervisor.h"

namespace k8slab {

/// A base volume, a baked one or a layer.
struct SharedVolume {
  std::string pool;
  std::string name;
  Bytes bytes = 0;
  /// The volumes of any pool, and the domains of others, that are backed by it.
  std::set<std::string> users;
};

std::vector<SharedVolume> list_shared_volumes(const Hypervisor& hypervisor);

/// Removes those that back no disk, and returns them.
std::vector<SharedVolume> prune_shared_volumes(const Hypervisor& hypervisor, bool dry_run, Reporter& reporter);

}  // namespace k8slab
