#pragma once

#include "bootstrap/bootstrapper.h"
#include "guest/ssh.h"

namespace k8slab {

/// The secrets of a kubeadm cluster.
struct KubeadmCredentials {
  KubeadmCredentials(const Cluster& cluster, Secrets& secrets);

  /// The files that every control plane's /etc/kubernetes/pki starts with.
  Documents pki;
  TlsCredentials admin;
  std::string token;
  std::string login_key;
  /// By the node's name.
  std::map<std::string, NodeKeys> node_keys;
};

/// How to log in on a node of a cluster that has these secrets.
SshLogin stored_login(const Secrets& secrets, const std::string& user, const Node& node);

}  // namespace k8slab
