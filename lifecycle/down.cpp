#include "lifecycle/down.h"

#include <algorithm>

#include "core/tasks.h"
#include "lifecycle/shared_volumes.h"
#include "lifecycle/user_configs.h"
#include "virt/filters.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

void remove_volumes(const Site& site, const std::vector<Owner>& marks, Removed& removed) {
  std::map<std::string, Owner> by_pool;
  for (const auto& mark : marks)
    by_pool.try_emplace(mark.pool, mark).first->second.volumes.insert(mark.volumes.begin(), mark.volumes.end());
  for (auto& [name, mark] : by_pool) {
    Pool pool(site.connection, name);
    if (!pool.exists()) continue;
    pool.activate();
    pool.refresh();
    for (const auto& volume : pool.names()) {
      if (volume.starts_with(snapshot_prefix(mark.id))) mark.volumes.insert(volume);
    }
    for (const auto& volume : mark.volumes) {
      check_cancelled();
      if (pool.has(volume)) removed.volumes.push_back(volume);
      pool.remove(volume);
    }
    remove_unfinished_volumes(site, pool);
  }
}

/// What carries a mark goes last, so that a run that is cut short leaves the rest to be found.
void clear_site(const Site& site, const std::string& cluster, const std::vector<Reservation>& reservations,
                Removed& removed) {
  const auto marks = site.marks_of(cluster);
  Strings domains;
  for (const auto& domain : site.domains) {
    if (belongs_to(domain.owner, cluster)) domains.push_back(domain.name);
  }
  for_each_parallel(domains, [&](const auto& name) { power_off_domain(site.connection, name); }, 8);
  remove_volumes(site, marks, removed);
  for (const auto& mark : marks) {
    for (const auto& filter : mark.filters) remove_filter(site.connection, filter);
  }
  for (const auto& network : site.networks) {
    if (!belongs_to(network.owner, cluster)) update_reservations(site.connection, network.name, {}, reservations);
  }
  for (const auto& name : domains) undefine_domain(site.connection, name);
  std::ranges::copy(domains, std::back_inserter(removed.domains));
  for (const auto& network : site.networks) {
    if (!belongs_to(network.owner, cluster)) continue;
    remove_network(site.connection, network.name);
    removed.networks.push_back(network.name);
  }
}

/// With --connect, the folder may be that of a namesake on another hypervisor.
bool folder_is_for(const ClusterFolder& folder, const Sites& sites) {
  try {
    const auto record = folder.record();
    return !record || std::ranges::all_of(record->hosts, [&](const Host& host) {
      return std::ranges::any_of(sites, [&](const Site& site) {
        return site.host.uri == host.uri ||
               (record->hosts.size() == 1 &&
                std::ranges::count(site.marks_of(folder.cluster()), record->id, &Owner::id) > 0);
      });
    });
  } catch (const Error&) {
    // A damaged folder is of no use to any cluster.
    return true;
  }
}

}  // namespace

Removed down(const Target& target, Reporter& reporter, const std::function<bool(Sites&)>& condition) {
  const ClusterFolder folder(target.name);
  const FileLock lock = folder.lock(reporter);
  Sites sites = connect_to(target.hosts);
  if (condition && !condition(sites)) return {};
  std::vector<Reservation> reservations;
  for (const auto& site : sites) std::ranges::copy(site.reservations_of(target.name), std::back_inserter(reservations));

  Removed removed;
  for (auto& site : sites) {
    clear_site(site, target.name, reservations, removed);
    // libvirt may only now have finished defining something for a run that was killed.
    site.look();
    clear_site(site, target.name, {}, removed);
  }
  const bool existed = !removed.domains.empty() || std::filesystem::exists(folder.path());
  if (existed && folder_is_for(folder, sites)) forget_cluster(folder, reporter);
  return removed;
}

}  // namespace k8slab
