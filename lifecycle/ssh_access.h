#pragma once

#include "lifecycle/cluster_folder.h"
#include "lifecycle/site.h"

namespace k8slab {

/// Options for OpenSSH's programs that use the cluster's keys alone, and go through the hypervisor where they must.
Strings ssh_options(const ClusterFolder& folder, const Member& member);

Json inventory_of(const ClusterFolder& folder, const std::vector<Member>& members);

}  // namespace k8slab
