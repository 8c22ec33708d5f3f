#pragma once

#include "cloudinit/seed.h"

// How a node reaches registries and the outside, and its runtime's configuration. These can change while it runs.
// `authority` is the certificate of Kubernetes's CA.

namespace k8slab {

/// As every node has it at first, without the user's patches.
CopiedFile runtime_configuration(const Cluster& cluster);

/// Those that need no command to take effect, and so can come with the seed.
RoleSetup first_boot_settings(const Cluster& cluster, const std::string& authority);

/// A script for bash that makes a running node have all of them, and no others. It holds passwords.
std::string configure_script(const Cluster& cluster, const Node& node, const std::string& authority);

}  // namespace k8slab
