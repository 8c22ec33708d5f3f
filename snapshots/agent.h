#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Has the node's agent set its clock and, if `address` is given, take that on the access interface.
/// Returns what the agent has to complain of, though it succeeded.
std::string tell_agent(const Instance& instance, std::optional<Ip> address, Deadlines deadline);

/// Has each node that can be asked write its page cache out, so that its disks are of use without its memory.
/// A node that does not is only warned of.
void flush_disks(const ExistingCluster& cluster, Reporter& reporter);

}  // namespace k8slab
