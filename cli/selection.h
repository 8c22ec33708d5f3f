#pragma once

#include "cli/commands.h"
#include "cluster/cluster_file.h"
#include "operations/cloning.h"

// Which file or cluster a command line means.

namespace k8slab {

inline constexpr const char* default_file = "cluster.yaml";

ClusterFile select_file(const Options& options);

/// With no file named and none in the working folder, the built-in default cluster.
ClusterFile select_file_or_default(const Options& options);
/// The same, and says so.
ClusterFile select_file_or_default(const Options& options, Reporter& reporter);

Target target_of(const ClusterFile& file, const Options& options);

/// The cluster named; else that of the node named; else cluster.yaml's; else the only one.
Target select_cluster(const Options& options);

/// Nothing unless --from is CLUSTER/SNAPSHOT. Its file is the one named, or a cluster.yaml that is that cluster's. Its
/// name is empty without --name.
std::optional<CloneRequest> select_clone(const Options& options);

/// Every cluster on the chosen hypervisor and, without --connect, those that have a folder here.
std::vector<Target> all_clusters(const Options& options);

}  // namespace k8slab
