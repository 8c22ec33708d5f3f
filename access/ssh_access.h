#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Logs in on the node. Throws if that cannot work, with the reason.
Strings ssh_command_for(const ExistingCluster& cluster, const Instance& instance);

Json inventory_of(const ClusterFolder& folder, const Instances& instances);

}  // namespace k8slab
