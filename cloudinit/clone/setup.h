#pragma once

#include "cloudinit/seed.h"

namespace k8slab {

/// On the node. It returns when the node of a clone reaches what the original does.
inline constexpr const char* clone_network_script = "/usr/local/lib/k8slab/clone-network";

/// What lies idle on a node until it finds itself in a clone, which it tells by the access interface.
RoleSetup clone_setup(const Cluster& cluster, const Node& node);

}  // namespace k8slab
