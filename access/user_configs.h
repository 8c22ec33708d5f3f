#pragma once

#include "state/cluster_folder.h"

// The user's own kubeconfig and talosconfig.

namespace k8slab {

enum class ClientConfig { kube, talos };

/// The cluster's file, from its folder.
std::string read_client_config(const ClusterFolder& folder, ClientConfig kind);

/// The file that `merge_client_config` edits.
Path users_client_config(ClientConfig kind);

/// Whether writing this cluster's configuration over the file loses nothing: it holds no more than one of k8slab's
/// contexts, and that is neither merged into it nor the original of another cluster.
bool is_written_client_config(const ClusterFolder& folder, ClientConfig kind, const Path& file);
/// A new or empty file gets mode 0600. Any other keeps its mode and its comments.
void write_client_config(const Path& file, const std::string& ours);

/// Merges `ours` into the user's file, notes that for `forget_cluster`, and returns the file's path.
Path merge_client_config(const ClusterFolder& folder, ClientConfig kind, const std::string& ours);

/// Undoes every merge, closes the ports and deletes the folder.
void forget_cluster(const ClusterFolder& folder, Reporter& reporter);

}  // namespace k8slab
