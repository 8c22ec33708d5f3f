#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Sets the clocks of guests that stood still to this machine's. Talos has no call for it, and is left to NTP.
void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter);

/// Has the node's agent set its clock and, if `address` is given, take that on the access interface.
/// Returns what the agent has to complain of, though it succeeded.
std::string tell_agent(const Instance& instance, std::optional<Ip> address, Deadlines deadline);

}  // namespace k8slab
