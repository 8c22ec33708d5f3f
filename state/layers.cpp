#include "state/layers.h"

#include <algorithm>

#include "virt/volume_names.h"

namespace k8slab {

HypervisorLock lock_layers(const Connection& connection, const Pool& pool) {
  return {{&connection}, "the layers in " + pool.name()};
}

std::vector<Pool::Volume> remove_unused_layers(const Connection& connection, const Pool& pool, bool dry_run) {
  if (std::ranges::none_of(pool.names(), is_layer) && std::ranges::none_of(pool.unfinished(), is_layer)) return {};
  const HypervisorLock lock = lock_layers(connection, pool);
  // libvirt reads what backs an uploaded volume only now.
  pool.refresh();
  auto volumes = pool.volumes();
  for (const auto& name : pool.unfinished()) {
    if (!pool.has(name)) volumes.push_back({name});
  }
  std::vector<Pool::Volume> removed;
  const auto is_unused = [&](const Pool::Volume& volume) {
    return is_layer(volume.name) && std::ranges::none_of(volumes, [&](const Pool::Volume& other) {
             return other.backing.filename() == volume.name;
           });
  };
  for (auto next = std::ranges::find_if(volumes, is_unused); next != volumes.end();
       next = std::ranges::find_if(volumes, is_unused)) {
    if (!dry_run) pool.remove(next->name);
    removed.push_back(*next);
    volumes.erase(next);
  }
  return removed;
}

}  // namespace k8slab
