#pragma once

#include "bootstrap/kubeadm/credentials.h"
#include "bootstrap/tuning.h"

namespace k8slab {

/// kubeadm's configuration files, with the user's patches merged in.
std::string init_config(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials,
                        const Tuning& tuning);
std::string join_config(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials,
                        const Tuning& tuning);

/// The variables of node/static-pods.sh and the scripts that use it.
std::string control_plane_settings(const Cluster& cluster, const Tuning& tuning);

/// The files in the `patches` folder of a control plane whose tuning has few probes.
std::vector<CopiedFile> probe_patches();

/// The file from which a joining node learns the API's address and CA.
inline constexpr const char* discovery_path = "/etc/k8slab/discovery.conf";
std::string discovery_config(const Cluster& cluster, const KubeadmCredentials& credentials);

/// The ClusterConfiguration within `init_config`.
Json cluster_configuration(const Cluster& cluster, const Tuning& tuning = {});

/// The images that this configuration makes kubeadm use, by component.
StringMap component_images(const Cluster& cluster);

}  // namespace k8slab
