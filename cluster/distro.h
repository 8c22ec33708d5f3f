#pragma once

#include <string>
#include <string_view>

#include "core/version.h"

namespace k8slab {

inline constexpr int talos_port = 50000;
/// The first release whose API takes an image, and runs a command.
inline constexpr Version talos_with_image_import{1, 13, 0};

enum class Distro { kubeadm, talos };

/// All that the rest of k8slab needs to know of a distro. How it is brought up is its `Bootstrapper`'s business.
struct DistroTraits {
  /// As the cluster file has it.
  std::string name;
  /// As a message has it.
  std::string title;
  /// Its nodes run cloud-init, and k8slab logs in on them.
  bool has_ssh = false;
  /// Where k8slab manages a node: SSH's port, or that of the distro's own API.
  int management_port = 0;
  /// The key under which the cluster file customises a node.
  std::string customisation_key;
  /// The CNI that needs no manifest, which is also the default.
  std::string own_cni;
  /// It brings its own etcd, holds the VIP and taints its control planes, all of which is otherwise left to k8slab.
  bool runs_control_plane_itself = false;
  /// Where set, the root file system is read-only, and only this folder is both writable and kept.
  std::string writable_folder;
  /// A node takes all its settings as one machine configuration: from its seed, and later through the distro's API.
  bool has_machine_config = false;
  bool needs_x86_64_v2 = false;
};

/// A node's place among the control planes that are upgraded. One of those two also moves what the cluster shares.
struct UpgradeTurn {
  bool is_first = false;
  bool is_last = false;
};

const DistroTraits& traits_of(Distro distro);
/// kubeadm for any name but another distro's.
Distro distro_named(std::string_view name);

}  // namespace k8slab
