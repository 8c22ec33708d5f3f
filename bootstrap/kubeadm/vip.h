#pragma once

#include "bootstrap/tuning.h"

namespace k8slab {

std::string vip_image(const Cluster& cluster);

/// The static pod that holds the VIP on a control plane, and its configuration.
std::vector<CopiedFile> vip_files(const Cluster& cluster, const Node& node, const Tuning& tuning);

}  // namespace k8slab
