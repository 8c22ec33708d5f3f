#pragma once

#include "lifecycle/lab.h"

namespace k8slab {

/// Shuts every node down, and keeps all of the cluster.
void stop(const Target& target, std::optional<Duration> timeout, Reporter& reporter);

/// Starts the cluster's pools, networks and nodes, and returns when it is Ready.
void start(const Target& target, std::optional<Duration> timeout, Reporter& reporter);

/// Starts the pools and networks that the cluster's nodes need.
void start_surroundings(Lab& lab);

/// Undoes the node's faults, and starts or resumes it.
void heal(const Member& member);

/// With `restarted`, the nodes must first show that their status is not the one from before.
void wait_until_cluster_is_ready(Lab& lab, Deadlines deadline, bool restarted, Reporter& reporter);

}  // namespace k8slab
