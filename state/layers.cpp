#include "state/layers.h"

#include <algorithm>

#include "virt/volume_names.h"
#include "virt/volume_tree.h"

namespace k8slab {

HypervisorLock lock_layers(const Connection& connection, const Pool& pool) {
  return {{&connection}, "the layers in " + pool.name()};
}

void make_pin(const Pool& pool, const std::string& pin, const std::string& layer) {
  pool.create_disk(pin, MiB, Pool::Backing{layer, "raw"});
}

bool remove_resuming_volumes(const Pool& pool, const Mark& mark) {
  bool had_any = false;
  for (const auto& volume : {memory_volume_of(mark.domain), pin_volume_of(mark.domain)}) {
    had_any = had_any || pool.has(resuming_prefix(mark.id) + volume);
    pool.remove(resuming_prefix(mark.id) + volume);
  }
  return had_any;
}

std::vector<Pool::Volume> remove_unused_layers(const Connection& connection, const Pool& pool, bool dry_run) {
  const Strings unfinished = pool.unfinished();
  if (std::ranges::none_of(unfinished, is_layer) && std::ranges::none_of(pool.names(), is_layer)) return {};
  const HypervisorLock lock = lock_layers(connection, pool);
  // libvirt reads what backs an uploaded volume only now.
  pool.refresh();
  const VolumeTree tree(pool.volumes());
  auto unused = tree.unused_layers();
  for (const auto& name : unfinished) {
    if (is_layer(name) && !pool.has(name) && tree.users_of(name).empty()) unused.push_back({name});
  }
  if (dry_run) return unused;
  for (const auto& layer : unused) pool.remove(layer.name);
  return unused;
}

}  // namespace k8slab
