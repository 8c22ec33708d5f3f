#pragma once

#include "images/fetcher.h"

namespace k8slab {

/// One ISO, kept in the cache, with every program and container image that a kubeadm node needs, already unpacked.
Path build_payload(const Cluster& cluster, Fetcher& fetcher);

}  // namespace k8slab
