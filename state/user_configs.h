#pragma once

#include "state/cluster_folder.h"

// The user's own kubeconfig and talosconfig.

namespace k8slab {

enum class ClientConfig { kube, talos };

/// The cluster's file, from its folder.
std::string read_client_config(const ClusterFolder& folder, ClientConfig kind);

/// Merges `ours` into the user's file, notes that for `forget_cluster`, and returns the file's path.
Path merge_client_config(const ClusterFolder& folder, ClientConfig kind, const std::string& ours);

/// Undoes every merge, closes the ports and deletes the folder.
void forget_cluster(const ClusterFolder& folder, Reporter& reporter);

}  // namespace k8slab
