#pragma once

#include "snapshots/store.h"

namespace k8slab {

/// Notes in the snapshot what this machine's volumes, and those that back them, must be like.
void seal_volumes(const SnapshotStore& store, Snapshot& snapshot, const Pool& pool, const std::string& domain);

/// Throws `Damaged` if something is amiss with these machines' volumes, as far as that shows without reading the
/// copies.
void check_saved_volumes(const SnapshotStore& store, const Snapshot& snapshot, const Pool& pool,
                         const Strings& domains);

/// Throws `Damaged` unless this is the digest that the snapshot's copy of a disk or a seed must have.
void check_saved_digest(const Snapshot& snapshot, const std::string& copy, const std::string& found);

}  // namespace k8slab
