#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// The names of one node's volumes. A name is empty where the node has no such volume.
struct NodeVolumes {
  NodeVolumes(const Cluster& cluster, const Node& node);

  std::string root;
  Strings extra;
  std::string seed;
  /// Shared by the cluster's nodes.
  std::string payload;
  std::string console;
  /// Disks that other nodes may have too.
  Strings shared;
  /// Empty overlays on the layers that hold its kernel and its initramfs, if it boots them directly.
  Strings boot_pins;

  Strings all() const;
};

std::string root_volume(const std::string& domain);
std::string seed_volume(const std::string& domain);
/// In a snapshot, after its prefix.
std::string memory_volume_of(const std::string& domain);
/// An empty overlay on the layer that has the pages of a machine's memory, which keeps that from being removed.
std::string pin_volume_of(const std::string& domain);
std::string payload_volume(const std::string& cluster);
std::string console_volume(const std::string& domain);
std::string extra_volume(const std::string& domain, int slot);
Strings boot_pins_of(const std::string& domain);
std::string shared_disk_volume(const std::string& cluster, const std::string& name);

/// Whether a guest keeps data on the volume. All others can be made again.
bool is_disk(const std::string& volume);
bool is_shared_disk(const std::string& volume);
bool is_qcow2(const std::string& volume);
/// Whether the volume is one of the domain's own.
bool is_volume_of(const std::string& volume, const std::string& domain);

/// Base volumes are shared by all clusters, and named by their image's digest.
std::string base_volume(const std::string& sha256, const std::string& format);

/// So are baked ones, which are named by all that went into them.
std::string baked_volume(const std::string& recipe, const std::string& extension = "qcow2");
bool is_base_volume(const std::string& volume);
bool is_shared_volume(const std::string& volume);

/// A layer is a read-only image beneath snapshots and the disks that come from them. `recipe` makes it unique.
std::string layer_volume(const std::string& recipe, const std::string& format = "qcow2");
bool is_layer(const std::string& volume);
/// "qcow2" or "raw".
std::string format_of(const std::string& volume);

inline constexpr std::string_view unfinished_suffix = ".unfinished";
/// A volume has no metadata and cannot be renamed, so a second one marks it for as long as its upload is unfinished.
std::string unfinished_mark(const std::string& volume);

/// What the volumes of a cluster's snapshots start with. The cluster's random id, which is in its marks, makes them its
/// own.
std::string snapshot_prefix(const std::string& id);
/// The same for the volumes with which its nodes are resumed.
std::string resuming_prefix(const std::string& id);

}  // namespace k8slab
