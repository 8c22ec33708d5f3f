#pragma once

#include "bootstrap/bootstrapper.h"
#include "plan/plan.h"

namespace k8slab {

/// Finds each hypervisor's platform, and the pool that the file names for it. Changes nothing.
void inspect_hypervisors(Hypervisors& hypervisors);

/// Reads what the hypervisors have of the cluster, and its journal. What is to be discarded is not read for damage.
Observed observe(const ExistingCluster& site, bool is_to_be_discarded);

/// The add-ons that have lost a workload, as far as the API can say now.
Strings incomplete_addons(const ExistingCluster& site);

/// Has each running node try the machine configuration that the plan would give it. Changes nothing.
std::map<std::string, bool> ask_about_reboots(const Plan& plan, const Bootstrapper& bootstrapper,
                                              Hypervisors& hypervisors);

}  // namespace k8slab
