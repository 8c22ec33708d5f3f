#pragma once

#include "cluster/cluster_file.h"
#include "core/routes.h"
#include "state/instance.h"

namespace k8slab {

/// Resolves the file against what is on the hypervisors: open subnets are chosen, and every node is placed.
Cluster resolve_on(Hypervisors& hypervisors, ClusterFile file);

/// The hypervisor's routes, where it is this machine; libvirt does not tell those of another.
std::vector<Route> routes_of(const Hypervisor& hypervisor);

/// Gives each node without a host the one with the most memory left, keeping control planes apart.
void spread(std::vector<Node>& nodes, std::map<std::string, std::int64_t> free_memory);

}  // namespace k8slab
