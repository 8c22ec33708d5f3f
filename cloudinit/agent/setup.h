#pragma once

#include "cloudinit/seed.h"

namespace k8slab {

/// The service that waits on a node until it comes back from a snapshot, and then sets its clock and, in a clone, its
/// network.
RoleSetup agent_setup(const Cluster& cluster, const Node& node);

/// What the node needs to know of its interfaces, once it is a clone.
CopiedFile clone_settings(const Cluster& cluster, const Node& node);

}  // namespace k8slab
