#pragma once

#include "bootstrap/ssh/shells.h"
#include "core/tasks.h"

namespace k8slab {

/// Runs `meanwhile`, and returns when cloud-init has done its first run on the node. If that reboots the node, both are
/// begun again after the boot. Throws if cloud-init has failed, unless the context accepts that.
void await_cloud_init(const Context& context, NodeShells& shells, const Node& node, const Task& meanwhile);

}  // namespace k8slab
