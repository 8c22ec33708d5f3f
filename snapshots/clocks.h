#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Sets the clocks of guests that stood still to this machine's. Talos has no call for it, and is left to NTP.
/// `then` is a command that each runs afterwards, as root.
void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter, const Strings& then = {});

}  // namespace k8slab
