#pragma once

#include "bootstrap/secrets.h"
#include "cloudinit/seed.h"
#include "guest/ssh.h"

namespace k8slab {

/// The keys of nodes that run cloud-init and sshd, whichever distro they have.
struct SshKeys {
  SshKeys(const Cluster& cluster, Secrets& secrets);

  /// The identity and the known_hosts file for OpenSSH.
  Documents client_files(const Cluster& cluster) const;

  std::string login_key;
  /// By the node's name.
  std::map<std::string, NodeKeys> node_keys;
};

/// The names of the secrets that are the guest's alone, and are made when it is.
Strings own_secrets(const Guest& guest);

/// How to log in on a guest of a cluster that has these secrets.
SshLogin stored_login(const Secrets& secrets, const std::string& user, const Guest& guest);

}  // namespace k8slab
