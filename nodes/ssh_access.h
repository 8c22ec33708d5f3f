#pragma once

#include "state/cluster_folder.h"
#include "state/instance.h"

namespace k8slab {

/// Options for OpenSSH's programs that use the cluster's keys alone, and go through the hypervisor where they must.
Strings ssh_options(const ClusterFolder& folder, const Instance& instance);

Json inventory_of(const ClusterFolder& folder, const Instances& instances);

}  // namespace k8slab
