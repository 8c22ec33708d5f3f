#pragma once

#include "virt/connection.h"
#include "virt/owner.h"

namespace k8slab {

std::string domain_xml(const Cluster& cluster, const Node& node, const Platform& platform, const Path& pool_folder,
                       const Owner& owner);

}  // namespace k8slab
