#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Shuts every node down, and keeps all of the cluster.
void stop(const Target& target, std::optional<Duration> timeout, Reporter& reporter);

/// Starts the pools and networks that the cluster's nodes need.
void start_pools_and_networks(ExistingCluster& cluster);

/// Boots or resumes the node, unless it runs.
void start_node(const Instance& instance);

}  // namespace k8slab
