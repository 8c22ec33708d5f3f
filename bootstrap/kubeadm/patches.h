#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// One of kubeadm's documents, with the file's patches of its kind. They may be written for either of kubeadm's
/// formats.
Json patched(const Cluster& cluster, Json config);

}  // namespace k8slab
