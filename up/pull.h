#pragma once

#include "cluster/cluster.h"
#include "images/bundle.h"
#include "images/fetcher.h"

namespace k8slab {

struct Pulled {
  Bundle bundle;
  DiskImage image;
  std::optional<Path> payload;
};

/// Fetches into the cache all that `up` would.
Pulled pull_everything(const Cluster& cluster, Fetcher& fetcher);

}  // namespace k8slab
