#pragma once

#include "state/existing_cluster.h"
#include "virt/clone_xml.h"

namespace k8slab {

// What the agent does on other nodes, for the Talos nodes that have the `talos_clone_fact`.

/// Has a clone's node forget the gateways and name servers of its leases, and take a lease on its access interface.
void renew_talos_leases(const Instance& instance, const AccessInterface& access, Deadlines deadline);

/// A node that answers and cannot run the command is only warned of.
void set_talos_clock(const ExistingCluster& cluster, const Instance& instance, Deadlines deadline, Reporter& reporter);

}  // namespace k8slab
