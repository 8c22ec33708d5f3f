#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// A new cluster is saved in the cache when Kubernetes, its network and this many of its first add-ons are Ready. Its
/// nodes get their logins afterwards.
std::size_t cached_addon_count(const Cluster& cluster);

/// Why the cluster cannot be saved there, or cloned; empty if it can.
std::string obstacle_to_caching(const Cluster& cluster);

}  // namespace k8slab
