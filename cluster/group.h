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

/// A cloud-config or a Talos patch, before a node's variables are filled in.
struct Customisation {
  Field field;
  /// Set for a Jinja template, which need not be YAML until cloud-init has rendered it.
  std::optional<std::string> jinja;
};

/// Those of the cluster's or a group's map.
std::vector<Customisation> read_customisations(const Field& map, Distro distro);
void add_customisations(const std::vector<Customisation>& customisations, Group& group, const Cluster& cluster);

/// Gives every node its interfaces, and the cluster its VIP.
void assign_interfaces(const Field& root, const HostFacts& facts, std::vector<Group>& groups, Cluster& cluster);

}  // namespace k8slab
