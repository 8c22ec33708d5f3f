#pragma once

#include "images/saved_images.h"
#include "state/existing_cluster.h"

namespace k8slab {

struct Loaded {
  Strings images;
  /// The nodes that were sent the archive, and those that had all of it.
  Strings loaded;
  Strings skipped;
};

/// Puts the images of a docker or OCI archive on every Kubernetes node.
Loaded load_images(const ExistingCluster& cluster, const Path& given, std::optional<Duration> timeout,
                   Reporter& reporter);

}  // namespace k8slab
