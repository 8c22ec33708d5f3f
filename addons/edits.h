#pragma once

#include "addons/manifest.h"
#include "cluster/cluster.h"

namespace k8slab {

/// Fits the upstream manifest of a catalogue entry to the cluster.
void edit_manifest(const Addon& addon, const Cluster& cluster, Objects& objects);

/// Cilium has no plain manifest, so these objects run Helm on its chart inside the cluster.
Objects cilium_installer(const Cluster& cluster, const std::string& chart, const std::string& helm_image);

}  // namespace k8slab
