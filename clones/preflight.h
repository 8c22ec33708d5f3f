#pragma once

#include "clones/blueprint.h"
#include "state/cluster_folder.h"

namespace k8slab {

/// Throws unless the clone's names are free, and the hypervisor has the memory and the space for it.
void check_room_for(const Blueprint& blueprint, const Hypervisor& hypervisor, const ClusterFolder& folder);

}  // namespace k8slab
