#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Sets the clocks of guests that stood still to this machine's. Before 1.13, Talos is left to NTP.
void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter);

/// The snapshot is whole by then, so a node that does not answer gets a warning, and is not waited for long.
void correct_clocks_after_save(const ExistingCluster& cluster, Reporter& reporter);

}  // namespace k8slab
