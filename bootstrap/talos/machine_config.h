#pragma once

#include "bootstrap/talos/credentials.h"

namespace k8slab {

/// The node's machine configuration with the user's patches applied, the main document first.
std::vector<Json> machine_documents(const Cluster& cluster, const Node& node, const TalosCredentials& credentials,
                                    const Tuning& tuning);
std::string machine_config(const Cluster& cluster, const Node& node, const TalosCredentials& credentials,
                           const Tuning& tuning);

std::string talosconfig(const Cluster& cluster, const TalosCredentials& credentials);

/// Its kubelets then need a folder more.
bool has_local_path(const Cluster& cluster);

}  // namespace k8slab
