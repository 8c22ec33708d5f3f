#pragma once

#include "state/hypervisor.h"

namespace k8slab {

/// Why the hypervisor cannot give its nodes the devices that they ask for, each with what to do.
std::set<std::string> missing_devices(const Cluster& cluster, const Hypervisor& hypervisor);

}  // namespace k8slab
