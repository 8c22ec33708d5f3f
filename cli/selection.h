#pragma once

#include "cli/command_line.h"
#include "cluster/cluster_file.h"
#include "state/existing_cluster.h"

// Which file or cluster a command line means.

namespace k8slab {

inline constexpr const char* default_file = "cluster.yaml";

struct ClusterArguments : CommonArguments {
  /// A cluster file, or a cluster's name where the command takes one.
  std::string cluster;
  std::string name;
  Strings variables;
  bool is_locked = false;
};

struct NodeArguments : ClusterArguments {
  std::string node;
};

/// These declare FILE, CLUSTER, --cluster, and NODE with --cluster; each with --name and --var.
void take_file(const Command& command, ClusterArguments& arguments);
void take_cluster(const Command& command, ClusterArguments& arguments);
void take_cluster_option(const Command& command, ClusterArguments& arguments);
void take_node(const Command& command, NodeArguments& arguments);

/// --name, or K8SLAB_CLUSTER where no file or cluster is named. May be empty.
std::string given_name(const ClusterArguments& arguments);

/// One is named, or the working folder has a cluster.yaml.
bool has_file(const ClusterArguments& arguments);
ClusterFile select_file(const ClusterArguments& arguments);
/// With no file, the built-in default cluster.
ClusterFile select_file_or_default(const ClusterArguments& arguments);
/// The same, and says so.
ClusterFile select_file_or_default(const ClusterArguments& arguments, Reporter& reporter);

/// A cluster is where its folder says that it is, unless --connect says otherwise.
Target located(Target target, const CommonArguments& arguments);
Target target_of(const ClusterFile& file, const ClusterArguments& arguments);

struct Selection {
  Target target;
  /// The user gave the cluster's name, and not only a file.
  bool is_named = false;
  std::optional<ClusterFile> file;
};

/// The cluster named; else that of the node, if its name holds the cluster's; else cluster.yaml's; else the only one.
Selection selection_of(const ClusterArguments& arguments, const std::string& node = {});
/// For a command that changes nothing. The others use `select_to_change`.
Target select_cluster(const ClusterArguments& arguments, const std::string& node = {});

/// Every cluster on the chosen hypervisor and, without --connect, those that have a folder here.
std::vector<Target> all_clusters(const CommonArguments& arguments);

void take_locked(const Command& command, ClusterArguments& arguments);

}  // namespace k8slab
