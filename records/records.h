#pragma once

#include "cluster/cluster_file.h"
#include "virt/mark.h"

namespace k8slab {

/// What the settings in a node's mark say.
struct NodeRecord {
  /// With the addresses that it believes it has, which in a clone are not those that lead to it.
  Guest guest;
  Distro distro = Distro::kubeadm;
  Running releases;
  std::string runtime;

  Bytes memory = 0;
  Bytes disk = 0;
  Disks disks;
  /// With their names and sizes alone.
  Disks shared_disks;
  /// Set where that is not the cluster's release.
  std::optional<Version> kubelet;
  Accel accel = Accel::tcg;
  std::string pool;
  /// It mounts folders of the hypervisor.
  bool has_mounts = false;
  bool boots_directly = false;
  /// libvirt keeps state for it that is in no volume: a TPM's, or Secure Boot's keys.
  bool has_secure_state = false;

  std::string ssh_user;
  bool has_cni = true;
  std::optional<Ip> vip;
  /// Those of pods and of services.
  std::vector<Cidr> inner_subnets;
  /// It runs Talos 1.13 or later, configured to take images and commands through its API.
  bool takes_talos_commands = false;

  std::string kubernetes_version() const { return releases.kubernetes ? releases.kubernetes->str() : ""; }
  const DistroTraits& traits() const { return traits_of(distro); }
};

NodeRecord node_record(const Mark& mark);

/// The node with the one address at which the hypervisor reaches it.
Guest guest_of(const Mark& mark);

/// What the settings in a network's mark say. It has no names.
Network network_record(const Mark& mark);

// For this folder only.
inline constexpr const char* talos_clone_setting = "settings for the image cache and clones";
std::string setting_in(const Mark& mark, const std::string& name);

}  // namespace k8slab
