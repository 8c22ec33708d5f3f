#pragma once

#include "state/hypervisor.h"

namespace k8slab {

// Layers belong to no cluster. Each stays for as long as a volume of its pool is backed by it.

/// Hold it from making or choosing a layer until a volume is backed by it.
HypervisorLock lock_layers(const Connection& connection, const Pool& pool);

/// Makes `pin` an empty overlay on a raw layer that is no disk, which keeps that from being removed.
void make_pin(const Pool& pool, const std::string& pin, const std::string& layer);

/// Removes those with which the node of this mark was resumed, and so lets go of the layer that it mapped. Returns
/// whether it had any.
bool remove_resuming_volumes(const Pool& pool, const Mark& mark);

/// Removes the layers that back nothing, and returns them.
std::vector<Pool::Volume> remove_unused_layers(const Connection& connection, const Pool& pool, bool dry_run = false);

}  // namespace k8slab
