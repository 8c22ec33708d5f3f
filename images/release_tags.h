#pragma once

#include "cluster/cluster.h"
#include "core/progress.h"

namespace k8slab {

/// For a release of Kubernetes that is newer than the catalogue, asks its kubeadm for the tags that were only guessed.
Cluster with_its_own_tags(Cluster cluster, Reporter& reporter);

}  // namespace k8slab
