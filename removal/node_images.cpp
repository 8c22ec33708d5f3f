#include "removal/node_images.h"

#include <algorithm>

#include "state/layers.h"
#include "state/shared_volumes.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Who is backed by each file: volumes, and domains, whose disks need not be in any pool.
std::map<Path, std::set<std::string>> users_by_backing_file(const Hypervisor& hypervisor) {
  std::map<Path, std::set<std::string>> users;
  for (const auto& name : list_pools(hypervisor.connection)) {
    const Pool pool(hypervisor.connection, name);
    pool.refresh();
    for (const auto& volume : pool.volumes())
      users[(pool.folder() / volume.backing).lexically_normal()].insert(volume.name);
  }
  for (const auto& domain : list_domains(hypervisor.connection)) {
    for (const auto& file : domain.mark ? std::vector<Path>() : domain.disk_files) users[file].insert(domain.name);
  }
  return users;
}

}  // namespace

std::vector<SharedVolume> list_shared_volumes(const Hypervisor& hypervisor) {
  auto users = users_by_backing_file(hypervisor);
  std::vector<SharedVolume> shared;
  for (const auto& name : list_pools(hypervisor.connection)) {
    const Pool pool(hypervisor.connection, name);
    for (const auto& volume : pool.volumes()) {
      if (is_shared_volume(volume.name) || is_layer(volume.name))
        shared.push_back({name, volume.name, volume.allocation, users[pool.folder() / volume.name]});
    }
  }
  return shared;
}

std::vector<SharedVolume> prune_shared_volumes(const Hypervisor& hypervisor, bool dry_run, Reporter& reporter) {
  std::vector<SharedVolume> pruned;
  for (const auto& name : list_pools(hypervisor.connection)) {
    const Pool pool(hypervisor.connection, name);
    const HypervisorLock lock = lock_shared_volumes(hypervisor, pool, reporter);
    for (const auto& layer : remove_unused_layers(hypervisor.connection, pool, dry_run))
      pruned.push_back({name, layer.name, layer.allocation});
    // "baked" sorts before "base", so a base is judged after the volumes that were baked on it.
    for (const auto& volume : list_shared_volumes(hypervisor)) {
      const auto is_gone = [&](const std::string& user) {
        return std::ranges::any_of(pruned, [&](const auto& gone) { return gone.pool == name && gone.name == user; });
      };
      if (volume.pool != name || is_layer(volume.name) || !std::ranges::all_of(volume.users, is_gone)) continue;
      if (!dry_run) pool.remove(volume.name);
      pruned.push_back(volume);
    }
  }
  return pruned;
}

}  // namespace k8slab
