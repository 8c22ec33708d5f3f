#pragma once

#include "state/hypervisor.h"

namespace k8slab {

/// What a save or an import leaves free in a pool, for the guests that run from it.
inline constexpr Bytes pool_reserve = 128 * MiB;

/// Hold it from `expect_room` until all is written, so that two commands do not count on the same space.
std::unique_ptr<HypervisorLock> lock_room(const Hypervisors& hypervisors, Reporter& reporter);

/// Throws unless the pool, as of its last refresh, can take this much and keep its reserve.
void expect_room(const Pool& pool, Bytes needed, const std::string& what);

}  // namespace k8slab
