#pragma once

#include "bootstrap/bootstrapper.h"

namespace k8slab {

/// The secrets of a Talos cluster.
struct TalosCredentials {
  explicit TalosCredentials(Secrets& secrets);

  /// The same in the form of `talosctl gen secrets`, for `talosctl gen config --with-secrets`.
  Json bundle() const;

  std::string cluster_id;
  std::string cluster_secret;
  std::string bootstrap_token;
  std::string machine_token;
  std::string encryption_secret;
  std::string service_account_key;
  Identity os;
  Identity kubernetes;
  Identity aggregator;
  Identity etcd;
  TlsCredentials os_admin;
  TlsCredentials kubernetes_admin;
};

/// A PEM text as Talos's documents hold it: in base64 once more, and with its own label on an Ed25519 key.
std::string talos_pem(const std::string& pem);
Json talos_identity(const Identity& identity);

}  // namespace k8slab
