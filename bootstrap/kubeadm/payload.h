#pragma once

#include "bootstrap/bootstrapper.h"

namespace k8slab {

/// One ISO, kept in the cache, with every program and container image that a kubeadm node needs, already unpacked.
Path build_payload(const Cluster& cluster, Fetcher& fetcher);
PayloadParts parts_of_payload(const Cluster& cluster);

}  // namespace k8slab
