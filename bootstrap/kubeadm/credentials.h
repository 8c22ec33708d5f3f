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
  std::string ca_pin;
  std::string login_key;
  /// By the node's name.
  std::map<std::string, NodeKeys> node_keys;
};

}  // namespace k8slab
