#pragma once

#include "cluster/cluster.h"

// Scripts for bash that fit a running node to its machine. Each is safe to repeat.

namespace k8slab {

/// Without `is_strict` it succeeds whatever the kernel lacks.
std::string kernel_settings_script(const Kernel& kernel, bool is_strict);

/// For a node that has been given disks or interfaces, or larger disks, since its first boot.
std::string take_devices_script(const Cluster& cluster, const Node& node);

/// Formats the disk if it is blank, mounts it, and grows its file system.
Strings mount_command(const ExtraDisk& disk);

/// Fits the image's own services and settings to a node, early in each boot.
std::string settling_script(const Node& node);

}  // namespace k8slab
