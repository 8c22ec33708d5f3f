#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// One cluster file's entry in the k8slab.lock beside it.
struct Lock {
  StringMap versions;
  StringMap digests;
  /// Where a download will still be found when its own URL has moved on to a newer one.
  StringMap urls;
};

Path lock_path(const Path& cluster_file);

/// Empty where there is no lock file, or no entry in it.
Lock read_lock(const Path& cluster_file);

/// Keeps the entries of the folder's other cluster files.
void write_lock(const Path& cluster_file, const Lock& lock);

}  // namespace k8slab
