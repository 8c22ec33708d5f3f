#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Files by name.
using Documents = StringMap;

/// What a role adds to the cloud-config that every node gets.
struct RoleSetup {
  std::vector<CopiedFile> files;
  std::vector<Strings> commands;
};

struct NodeKeys {
  std::string login_public_key;
  std::string host_private_key;
  std::string host_public_key;
};

/// user-data, meta-data and network-config for cloud-init's NoCloud source.
Documents cloud_init_seed(const Cluster& cluster, const Node& node, const RoleSetup& setup, const NodeKeys& keys);

/// A seed for a machine with no network and no identity, which grows its disk and does `setup` as early as it can.
Documents early_seed(const RoleSetup& setup);

std::string network_config(const Cluster& cluster, const Node& node);

/// The content of the ISO, which holds secrets and so must not be left in a file.
std::string seed_iso(const Documents& documents);

}  // namespace k8slab
