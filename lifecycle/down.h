#pragma once

#include "lifecycle/lab.h"

namespace k8slab {

struct Removed {
  Strings domains;
  Strings networks;
  Strings volumes;
};

/// Removes everything that libvirt's marks give to the cluster, and its folder. Shared volumes and pools stay.
/// `condition` is asked once no other command can change the cluster.
Removed down(const Target& target, Reporter& reporter, const std::function<bool(Sites&)>& condition = {});

}  // namespace k8slab
