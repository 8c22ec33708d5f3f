#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Keeps the memory and disks of every node as they are at one instant. The cluster runs on, also after a failure.
void save_snapshot(const Target& target, const std::string& name, Reporter& reporter);

}  // namespace k8slab
