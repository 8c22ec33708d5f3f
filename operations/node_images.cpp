#include "operations/node_images.h"

#include <algorithm>

#include "lifecycle/shared_volumes.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Who is backed by each file: volumes, and domains, whose disks need not be in any pool.
std::map<Path, std::set<std::string>> users_by_backing_file(const Site& site) {
  std::map<Path, std::set<std::string>> users;
  for (const auto& name : list_pools(site.connection)) {
    const Pool pool(site.connection, name);
    pool.refresh();
    for (const auto& volume : pool.volumes())
      users[(pool.folder() / volume.backing).lexically_normal()].insert(volume.name);
  }
  for (const auto& domain : list_domains(site.connection)) {
    for (const auto& file : domain.owner ? std::vector<Path>() : domain.disk_files) users[file].insert(domain.name);
  }
  return users;
}

}  // namespace

std::vector<SharedVolume> list_shared_volumes(const Site& site) {
  auto users = users_by_backing_file(site);
  std::vector<SharedVolume> shared;
  for (const auto& name : list_pools(site.connection)) {
    const Pool pool(site.connection, name);
    for (const auto& volume : pool.volumes()) {
      if (is_shared_volume(volume.name))
        shared.push_back({name, volume.name, volume.allocation, users[pool.folder() / volume.name]});
    }
  }
  return shared;
}

std::vector<SharedVolume> prune_shared_volumes(const Site& site, bool dry_run, Reporter& reporter) {
  std::vector<SharedVolume> pruned;
  for (const auto& name : list_pools(site.connection)) {
    const Pool pool(site.connection, name);
    const HostLock lock = lock_shared_volumes(site, pool, reporter);
    // "baked" sorts before "base", so a base is judged after the volumes that were baked on it.
    for (const auto& volume : list_shared_volumes(site)) {
      const auto is_gone = [&](const std::string& user) {
        return std::ranges::any_of(pruned, [&](const auto& gone) { return gone.pool == name && gone.name == user; });
      };
      if (volume.pool != name || !std::ranges::all_of(volume.users, is_gone)) continue;
      if (!dry_run) pool.remove(volume.name);
      pruned.push_back(volume);
    }
  }
  return pruned;
}

}  // namespace k8slab
