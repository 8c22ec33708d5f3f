#pragma once

#include "virt/pool.h"

namespace k8slab {

/// A pool's volumes at one moment, and which of them backs which.
class VolumeTree {
 public:
  explicit VolumeTree(const std::vector<Pool::Volume>& volumes);

  const std::map<std::string, Pool::Volume>& volumes() const { return volumes_; }
  /// What it takes on the hypervisor's disk; 0 if there is no such volume.
  Bytes size_of(const std::string& volume) const;
  /// The volumes that lie directly on it.
  Strings users_of(const std::string& volume) const;
  /// The layers beneath the volume, the nearest first.
  Strings layers_beneath(const std::string& volume) const;
  /// Those that back nothing, or only others of these. Each comes before the one that backs it.
  std::vector<Pool::Volume> unused_layers() const;
  /// The nearest layers, as many as the disk should take in before it is saved, so that layers do not pile up.
  /// `own_snapshots` starts the names of its cluster's snapshots.
  Strings layers_to_merge(const std::string& disk, const std::string& own_snapshots) const;

 private:
  std::map<std::string, Pool::Volume> volumes_;
  std::map<std::string, Strings> users_;
};

}  // namespace k8slab
