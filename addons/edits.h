#pragma once

#include "addons/manifest.h"
#include "cluster/cluster.h"

namespace k8slab {

/// Fits the upstream manifest of a catalogue entry to the cluster, and then to its `values`.
void edit_manifest(const Addon& addon, const Cluster& cluster, Objects& objects);

/// Those that fit Cilium's chart to the cluster. The user's come after them.
Json cilium_values(const Cluster& cluster);

}  // namespace k8slab
