#pragma once

#include "cluster/cluster.h"
#include "images/bundle.h"
#include "images/disk_image.h"

namespace k8slab {

struct Pulled {
  Bundle bundle;
  DiskImage image;
  std::optional<Path> payload;
};

/// Fetches into the cache all that `up` would.
Pulled pull_everything(const Cluster& cluster, const Cache& cache, const std::string& arch, Reporter& reporter);

}  // namespace k8slab
