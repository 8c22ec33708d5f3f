#pragma once

#include "plan/plan.h"
#include "state/cluster_folder.h"
#include "state/hypervisor.h"

namespace k8slab {

// That a cluster and the keys in its folder belong together.

/// The id in the cluster's marks; nothing if libvirt has no such cluster. Throws if the folder is not that cluster's,
/// or if it names a host that still has nodes and that the file leaves out.
std::optional<std::string> existing_id(const Cluster& cluster, const Hypervisors& hypervisors,
                                       const ClusterFolder& folder);

/// Throws if `now` has keys that `stored` lacked, other than those of the plan's new nodes. The guests would not know
/// them.
void expect_no_new_keys(const Secrets& stored, const Secrets& now, const Plan& plan);

}  // namespace k8slab
