#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// How far a new cluster has come when it is saved in the cache: Kubernetes and its network are Ready.
struct CachePoint {
  /// So are this many of its first add-ons.
  std::size_t addons = 0;
  /// The nodes' settings for registries include logins, and so come afterwards.
  bool defers_node_settings = false;
};

CachePoint cache_point_of(const Cluster& cluster);

/// Why the cluster cannot be saved there, or cloned; empty if it can.
std::string obstacle_to_caching(const Cluster& cluster);

}  // namespace k8slab
