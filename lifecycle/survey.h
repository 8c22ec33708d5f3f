#pragma once

#include "cluster/cluster_file.h"
#include "core/routes.h"
#include "lifecycle/site.h"

namespace k8slab {

/// Finds each site's platform and pool. Changes nothing.
void inspect_sites(Sites& sites);

/// Resolves the file against what is on the hypervisors: open subnets are chosen, and every node is placed.
Cluster resolve_on(Sites& sites, ClusterFile file);

/// The hypervisor's routes, where it is this machine; libvirt does not tell those of another.
std::vector<Route> routes_of(const Site& site);

/// Gives each node without a host the one with the most memory left, keeping control planes apart.
void spread(std::vector<Node>& nodes, std::map<std::string, std::int64_t> free_memory);

}  // namespace k8slab
