#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Sets the clocks of guests that stood still to this machine's. Before 1.13, Talos is left to NTP.
void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter);

}  // namespace k8slab
