#pragma once

#include "lifecycle/lab.h"

namespace k8slab {

struct Removed {
  Strings domains;
  Strings networks;
  Strings volumes;
};

/// Removes everything that libvirt's marks give to the cluster, and its folder. Base volumes and pools stay.
Removed down(const Target& target, Reporter& reporter);

}  // namespace k8slab
