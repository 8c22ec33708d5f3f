#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Why this machine's firewall may cut the cluster off from the outside, if it may.
std::optional<std::string> forwarding_trouble(const Cluster& cluster);

/// The command that lets it through.
std::string forwarding_remedy(const Cluster& cluster);

}  // namespace k8slab
