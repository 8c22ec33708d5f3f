#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Sets the clocks of guests that stood still to this machine's. Before 1.13, Talos is left to NTP.
void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter);

/// The save's outcome is settled by then, so a node that does not answer within `patience` only gets a warning.
void correct_clocks_after_save(const ExistingCluster& cluster, Duration patience, Reporter& reporter);

}  // namespace k8slab
