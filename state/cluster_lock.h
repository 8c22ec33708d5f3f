#pragma once

#include "state/cluster_folder.h"
#include "state/hypervisor.h"

namespace k8slab {

/// Keeps other commands from changing a cluster or its folder, from whichever machine.
class ClusterLock {
 public:
  /// Waits for the command that has the cluster, and then looks at the hypervisors again.
  ClusterLock(const ClusterFolder& folder, Hypervisors& hypervisors, Reporter& reporter);

 private:
  HypervisorLock on_hypervisors_;
  /// A namesake on another hypervisor would use the same folder.
  HostLock on_folder_;
};

}  // namespace k8slab
