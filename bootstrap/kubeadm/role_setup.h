#pragma once

#include "bootstrap/kubeadm/credentials.h"
#include "bootstrap/tuning.h"

namespace k8slab {

/// The path on a node of one of the scripts in node/.
std::string node_script(const std::string& name);

/// The command that makes a node ready to join.
Strings prepare_command(const Node& node);
/// Installs a group's own kubelet from the payload at that path on the node.
Strings own_kubelet_command(Version release, const std::string& payload);

/// What turns the plain image into a baked one. It holds nothing of any one cluster.
RoleSetup baking_setup(const Cluster& cluster, const Tuning& tuning);

RoleSetup role_setup(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials,
                     const Tuning& tuning);

}  // namespace k8slab
