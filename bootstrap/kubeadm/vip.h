#pragma once

#include "cluster/cluster.h"

namespace k8slab {

std::string vip_image(const Cluster& cluster);

/// The static pod that holds the VIP on a control plane, and its configuration.
std::vector<CopiedFile> vip_files(const Cluster& cluster, bool emulated);

}  // namespace k8slab
