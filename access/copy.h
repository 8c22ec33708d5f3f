#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// One end of a copy.
struct Place {
  /// Reads PATH or NODE:PATH. As with scp, a colon after a slash is part of the path.
  static Place parse(const std::string& text);

  /// Empty for this machine.
  std::string node;
  std::string path;
};

/// Copies as `cp -R` does. On a node it acts as root, and a relative path starts in the SSH user's home.
void copy_between(const ExistingCluster& cluster, const Place& source, const Place& destination);

}  // namespace k8slab
