#include "state/cluster_lock.h"

#include <fmt/format.h>

namespace k8slab {

ClusterLock::ClusterLock(const ClusterFolder& folder, Hypervisors& hypervisors, Reporter& reporter)
    : on_hypervisors_(connections_of(hypervisors), "the cluster " + folder.cluster(),
                      [&](const std::string& holder) {
                        reporter.note(fmt::format("waiting for {}, which is working on {}", holder, folder.cluster()));
                      }),
      on_folder_(folder.path(),
                 [&] { reporter.note("waiting for another k8slab to finish with " + folder.path().string()); }) {
  for (auto& hypervisor : hypervisors) hypervisor.look();
}

}  // namespace k8slab
