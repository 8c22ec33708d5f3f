#pragma once

#include "bootstrap/bootstrapper.h"
#include "bootstrap/ssh/keys.h"

namespace k8slab {

/// The secrets of a kubeadm cluster.
struct KubeadmCredentials {
  KubeadmCredentials(const Cluster& cluster, Secrets& secrets);

  /// The files that every control plane's /etc/kubernetes/pki starts with.
  Documents pki;
  TlsCredentials admin;
  std::string token;
  SshKeys ssh;
};

}  // namespace k8slab
