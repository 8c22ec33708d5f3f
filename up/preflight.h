#pragma once

#include "images/disk_image.h"
#include "plan/plan.h"
#include "state/hypervisor.h"

namespace k8slab {

/// All that the host lacks is memory, of which other clusters have enough.
struct ShortOfMemory : Error {
  ShortOfMemory(const Error& error, Host where, Bytes amount) : Error(error), host(std::move(where)), needed(amount) {}

  Host host;
  Bytes needed;
};

/// About what a node writes to its disk while it joins.
inline constexpr Bytes written_by_a_node = 2 * GiB;

/// Throws, with every reason, if the hypervisors cannot take the plan. Returns what the user should know. Changes
/// nothing.
Strings check_hosts(const ExistingCluster& site, const Plan& plan);

/// The checks that need the image. `payload_size` is 0 where there is none.
void check_disks(const Hypervisors& hypervisors, const Plan& plan, const std::map<std::string, DiskImage>& images,
                 Bytes payload_size);

}  // namespace k8slab
