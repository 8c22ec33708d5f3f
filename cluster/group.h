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

Disks read_disks(const Field& field, const DistroTraits& distro);
/// A folder gives one entry for each file in it.
std::vector<CopiedFile> read_copied_files(const Field& list);
std::vector<SharedFolder> read_shared_folders(const Field& list, const Disks& disks);

/// Gives every node its interfaces, and the cluster its VIP.
void assign_interfaces(const Field& root, const HostFacts& facts, std::vector<Group>& groups, Cluster& cluster);

}  // namespace k8slab
