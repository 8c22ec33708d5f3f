#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Shuts every node down, and keeps all of the cluster.
void stop(const Target& target, std::optional<Duration> timeout, Reporter& reporter);

/// Starts the cluster's pools, networks and nodes, and returns when it is Ready.
void start(const Target& target, std::optional<Duration> timeout, Reporter& reporter);

/// Starts the pools and networks that the cluster's nodes need.
void start_pools_and_networks(ExistingCluster& cluster);

/// Undoes the node's faults, and starts or resumes it.
void heal_and_start(const Instance& instance);

/// Calls `start_them`, and returns when the cluster is Ready. With `restarted`, the nodes must first show that their
/// status is not the one from before.
void start_and_wait(ExistingCluster& cluster, Deadlines deadline, bool restarted, Phases& phases, Reporter& reporter,
                    const std::function<void()>& start_them);

}  // namespace k8slab
