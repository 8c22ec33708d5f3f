#include "state/room.h"

#include <fmt/format.h>

namespace k8slab {

std::unique_ptr<HypervisorLock> lock_room(const Hypervisors& hypervisors, Reporter& reporter) {
  // One for all pools, since they may share a file system.
  return std::make_unique<HypervisorLock>(
      connections_of(hypervisors), "the free space",
      [&](const std::string& holder) { reporter.note("waiting for " + holder + " to finish with its snapshot"); });
}

void expect_room(const Pool& pool, Bytes needed, const std::string& what) {
  const Bytes available = pool.available();
  if (needed + pool_reserve <= available) return;
  throw Error(fmt::format("{} needs up to {} in the pool {}, which has {} free", what,
                          format_size(needed + pool_reserve), pool.name(), format_size(available)),
              "Free some space there, as with `k8slab snapshot delete` or `k8slab images prune`.");
}

}  // namespace k8slab
