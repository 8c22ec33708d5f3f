#pragma once

#include "snapshots/store.h"

namespace k8slab {

/// Notes in the snapshot what its volumes, and those that back them, must be like. Throws `Damaged`, with `remedy` as
/// its hint, if one of them is not whole.
void seal_volumes(const SnapshotStore& store, Snapshot& snapshot, const std::string& remedy);

/// Throws `Damaged` if something is amiss with these machines' volumes, as far as that shows without reading the
/// copies.
void check_saved_volumes(const SnapshotStore& store, const Snapshot& snapshot, const Pool& pool,
                         const Strings& domains);

/// Throws `Damaged` unless this is the digest that the snapshot's copy of a disk or a seed must have.
void check_saved_digest(const Snapshot& snapshot, const std::string& copy, const std::string& found);

/// Makes both checks, of all its machines.
void check_snapshot(const SnapshotStore& store, const Snapshot& snapshot);

}  // namespace k8slab
