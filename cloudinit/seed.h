#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Files by name.
using Documents = StringMap;

/// What a role adds to the cloud-config that every node gets.
struct RoleSetup {
  std::vector<CopiedFile> files;
  std::vector<Strings> commands;
  /// For bash, before cloud-init installs packages, and at each later boot.
  std::string early_script;

  void append(const RoleSetup& more);
};

struct NodeKeys {
  std::string login_public_key;
  std::string host_private_key;
  std::string host_public_key;
};

/// user-data, meta-data and network-config for cloud-init's NoCloud source, and `first-boot` where that can stand in.
Documents cloud_init_seed(const Cluster& cluster, const Node& node, const RoleSetup& setup, const NodeKeys& keys);

/// A seed for a machine with no network and no identity, which grows its disk and does `setup` as early as it can.
Documents early_seed(const RoleSetup& setup);

Json network_config(const Cluster& cluster, const Node& node);
/// What that calls the interface at this place in the node's list.
std::string interface_label(std::size_t index);
/// With the domain of its first network, if that has one.
std::string full_name(const Cluster& cluster, const Node& node);
Strings login_keys(const Cluster& cluster, const NodeKeys& keys);

/// One command on each.
std::string shell_lines(const std::vector<Strings>& commands);

/// The content of the ISO, which holds secrets and so must not be left in a file.
std::string seed_iso(const Documents& documents);

}  // namespace k8slab
