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

/// `cpus` and `vm`.
void read_hardware(const Field& group, const DistroTraits& distro, Node& node);
std::string read_xml_patch(const Field& field);
/// `kernel` and `hugepages`.
Kernel read_kernel(const Field& group, const Node& node, const DistroTraits& distro);
/// The kernel's modules, sysctls and huge pages, as Talos takes them.
Json talos_patch_for(const Kernel& kernel);

void read_disks(const Field& field, const DistroTraits& distro, Node& node);
/// Nodes that have a disk or a host's device in common must agree on it.
void check_shared_devices(const std::vector<Group>& groups);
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
