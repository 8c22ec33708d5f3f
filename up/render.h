#pragma once

#include "bootstrap/bootstrapper.h"
#include "virt/connection.h"

namespace k8slab {

/// Every document that `up` would generate, by relative path. Touches neither libvirt nor the network.
Documents render(const Cluster& cluster, Secrets& secrets, const Platform& platform, const std::string& id);

/// Each has its name for a value, so what is rendered with them is the same each time.
Secrets stand_in_secrets(const Cluster& cluster);

}  // namespace k8slab
