#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// A libvirt connection URI.
struct LibvirtUri {
  std::string scheme;
  std::string user;
  std::string host;
  std::string port;
  std::string path;
  StringMap parameters;

  /// Expands `~` in parameters that are paths, which libvirt does not, and checks that those files exist.
  static LibvirtUri parse(const std::string& text);
  std::string str() const;
  bool is_local() const { return host.empty(); }

  /// The ssh command that logs in on the hypervisor as this URI does; empty if it does not use SSH.
  Strings ssh_command() const;
};

}  // namespace k8slab
