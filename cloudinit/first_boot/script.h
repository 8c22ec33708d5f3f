#pragma once

#include "cloudinit/seed.h"

namespace k8slab {

/// cloud-init is slow to start, so a baked image does without it, once, if all that the node needs is k8slab's.
bool can_skip_cloud_init(const Cluster& cluster, const Node& node);

/// The seed's `first-boot`, which does what the node's cloud-config would. `setup` has all its files and commands.
std::string first_boot_script(const Cluster& cluster, const Node& node, const RoleSetup& setup, const NodeKeys& keys);

/// Makes an image that is being baked look for that script.
RoleSetup first_boot_setup();

}  // namespace k8slab
