#pragma once

#include "state/hypervisor.h"

namespace k8slab {

// Base and baked volumes, which belong to no cluster.

/// Hold it from looking for a shared volume until the disks that are to be backed by it exist, and to remove one.
HypervisorLock lock_shared_volumes(const Hypervisor& hypervisor, const Pool& pool, Reporter& reporter);

/// Removes the shared volumes that a killed run left half made, unless a live one is at work. Returns their names.
Strings remove_unfinished_volumes(const Hypervisor& hypervisor, const Pool& pool, bool dry_run = false);

}  // namespace k8slab
