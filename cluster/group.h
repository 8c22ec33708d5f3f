#pragma once

#include "cluster/cluster_file.h"
#include "cluster/field.h"

namespace k8slab {

/// One entry of `nodes`, on its way to being concrete.
struct Group {
  Field field;
  Role role;
  std::vector<Node> nodes;
};

/// Everything about the group's nodes but their names, interfaces and customisations.
Node read_node_settings(const Field& field, Role role, const Cluster& cluster);

/// Gives every node its interfaces, and the cluster its VIP.
void assign_interfaces(const Field& root, const HostFacts& facts, std::vector<Group>& groups, Cluster& cluster);

}  // namespace k8slab
