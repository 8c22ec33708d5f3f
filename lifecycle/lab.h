#pragma once

#include "guest/ssh.h"
#include "lifecycle/cluster_folder.h"
#include "lifecycle/site.h"

namespace k8slab {

/// A cluster's name, and the hypervisors to look for it on.
struct Target {
  std::string name;
  std::vector<Host> hosts;
};

/// A cluster as it exists, found without its file.
struct Lab {
  /// Throws if libvirt has no node of it.
  explicit Lab(const Target& target);

  /// By its name, its domain's, or either without the cluster's prefix.
  const Member& member(const std::string& name) const;
  /// Needs the cluster's keys.
  KubeClient api(Duration patience) const;
  Ip api_address() const;
  std::string fact(const std::string& name) const { return members.front().owner.fact(name); }
  bool is_talos() const { return fact("distro") == to_string(Distro::talos); }
  bool has_keys() const;
  void expect_keys() const;
  /// Whether Kubernetes was ever brought up on it.
  bool is_formed() const { return folder.journal().get("cluster", "formed") == true; }
  Deadlines deadlines(std::optional<Duration> chosen) const;
  /// One attempt, on a node of a kubeadm cluster.
  SshSession log_in(const Member& member, Duration timeout) const;

  ClusterFolder folder;
  Sites sites;
  std::vector<Member> members;
};

/// Whether each node is Ready, by name. Empty if the API cannot be asked.
std::map<std::string, bool> readiness_of(const Lab& lab);

/// The clusters that have anything on the site.
std::set<std::string> clusters_on(const Site& site);

}  // namespace k8slab
