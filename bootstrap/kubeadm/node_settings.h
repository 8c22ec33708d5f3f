#pragma once

#include "cluster/cluster.h"

// How a node reaches registries and the outside. These files can change while it runs.

namespace k8slab {

/// Those that need no command to take effect, and so can come with the seed.
std::vector<CopiedFile> first_boot_settings(const Cluster& cluster);

/// A script for bash that makes a running node have all of them, and no others. It holds passwords.
std::string configure_script(const Cluster& cluster);

}  // namespace k8slab
