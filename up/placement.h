#pragma once

#include "cluster/cluster_file.h"
#include "state/instance.h"

namespace k8slab {

/// Resolves the file against what is on the hypervisors: open subnets are chosen, and every node is placed.
Cluster resolve_on(Hypervisors& hypervisors, ClusterFile file);

/// Gives each node without a host the one with the most memory left, keeping control planes apart.
void spread(std::vector<Node>& nodes, std::map<std::string, std::int64_t> free_memory);

}  // namespace k8slab
