#include "snapshots/delete.h"

#include "snapshots/store.h"

namespace k8slab {

void delete_snapshot(const Target& target, const std::string& name, Reporter& reporter) {
  const ClusterFolder folder(target.name);
  Hypervisors hypervisors = connect_to(target.hosts);
  const ClusterLock lock(folder, hypervisors, reporter);
  const SnapshotStore store(hypervisors, folder);
  store.expect_own();
  // A deletion that was killed may have left only the layers.
  if (!store.names().contains(name)) store.remove(name);
  store.expect(name);
  store.remove(name);
  store.remove_holder_if_empty();
}

}  // namespace k8slab
