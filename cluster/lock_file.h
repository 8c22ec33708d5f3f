#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// What k8slab.lock pins for the cluster file beside it, with one set of variables.
struct Lock {
  StringMap versions;
  StringMap digests;
  /// Where a download will still be found when its own URL has moved on to a newer one.
  StringMap urls;
};

Path lock_path(const Path& cluster_file);

/// First that of the file as it is, and then those of its variants, the newest first. Any may be missing.
std::vector<Lock> read_locks(const Path& cluster_file);

/// Keeps the file's other locks, and the folder's other cluster files. A variant is known by its downloads, since its
/// variables may be passwords.
void write_lock(const Path& cluster_file, const Lock& lock, bool is_a_variant);

}  // namespace k8slab
