#pragma once

#include "bootstrap/kubeadm/credentials.h"

namespace k8slab {

/// The path on a node of one of the scripts in node/.
std::string node_script(const std::string& name);

/// The command that makes the node ready to join; empty if it needs none.
Strings prepare_command(const Cluster& cluster, const Node& node);

RoleSetup role_setup(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials, bool emulated);

}  // namespace k8slab
