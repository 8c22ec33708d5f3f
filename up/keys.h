#pragma once

#include "plan/plan.h"

namespace k8slab {

// That a cluster and the keys in its folder belong together.

/// Throws if the folder is that of a cluster of this name on a hypervisor that is not among the site's.
void expect_nothing_elsewhere(const ExistingCluster& site);

/// The id in the cluster's marks; nothing if libvirt has no such cluster. Throws if the folder is not that cluster's.
std::optional<std::string> existing_id(const ExistingCluster& site);

/// Throws if `now` has keys that `stored` lacked, other than those of the plan's new nodes. The guests would not know
/// them.
void expect_no_new_keys(const Secrets& stored, const Secrets& now, const Plan& plan);

}  // namespace k8slab
