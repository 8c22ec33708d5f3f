#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// A subnet that Kubernetes gave a node's pods, and the node's address of the same family.
struct PodSubnet {
  std::string node;
  Cidr subnet;
  Ip via;
};
using PodSubnets = std::vector<PodSubnet>;

/// From the API's Node objects. A node counts once it has an address for each of its subnets.
PodSubnets pod_subnets_of(const Json& node_objects);

/// The two arguments of node/pod-network.sh.
std::string bridge_configuration(const Cluster& cluster, const Node& node, const PodSubnets& subnets);
std::string pod_routes(const Cluster& cluster, const Node& node, const PodSubnets& subnets);

/// The configuration that the node will get if it founds the cluster, where that can be foreseen. With it the node is
/// Ready from the start.
std::optional<std::string> founders_bridge_configuration(const Cluster& cluster, const Node& node);

}  // namespace k8slab
