#pragma once

#include "cluster/lock_file.h"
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

/// Fetches the same, as it is today, and returns what pins it.
Lock lock_of(const Cluster& cluster, Fetcher& fetcher);

}  // namespace k8slab
