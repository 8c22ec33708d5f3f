#pragma once

#include "lifecycle/lab.h"

namespace k8slab {

/// Shuts every node down, and keeps all of the cluster.
void stop(const Target& target, std::optional<Duration> timeout, Reporter& reporter);

/// Starts the cluster's pools, networks and nodes, and returns when it is Ready.
void start(const Target& target, std::optional<Duration> timeout, Reporter& reporter);

}  // namespace k8slab
