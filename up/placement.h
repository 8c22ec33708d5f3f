#pragma once

#include "cluster/cluster_file.h"
#include "state/instance.h"

namespace k8slab {

// `own` are the nodes that the cluster has, or will have once it has started.

/// What the hypervisors say of each network: the subnet that an open one is to have, and the addresses in use.
HostFacts gather_facts(const Hypervisors& hypervisors, const Instances& own, const Cluster& cluster);

/// Gives every node a host.
void place(Hypervisors& hypervisors, const Instances& own, Cluster& cluster);

/// Gives each node without a host the one with the most memory left, keeping control planes apart.
void spread(std::vector<Node>& nodes, std::map<std::string, std::int64_t> free_memory);

}  // namespace k8slab
