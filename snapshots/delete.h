#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Removes whatever there is of the snapshot, however damaged.
void delete_snapshot(const Target& target, const std::string& name, Reporter& reporter);

}  // namespace k8slab
