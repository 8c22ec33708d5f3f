#pragma once

#include "virt/pool.h"

namespace k8slab {

/// Whether an ISO or a qcow2 volume is whole, starts as its format does, and is as long as its own tables say. It reads
/// only those tables. No guest may be writing to it.
bool is_intact(const Pool& pool, const std::string& volume);

/// The same for a qcow2 volume that may still count as unfinished.
bool has_whole_tables(const Pool& pool, const std::string& volume);

/// The volumes of this pool that the disk is backed by, the nearest first. The last of them may be missing.
Strings backing_chain(const Pool& pool, const std::string& disk);

}  // namespace k8slab
