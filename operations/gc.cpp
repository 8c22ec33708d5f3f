#include "operations/gc.h"

#include <algorithm>

#include "lifecycle/down.h"
#include "lifecycle/lifetime.h"
#include "lifecycle/shared_volumes.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Its domains may have been undefined by hand, and `up` would give them their disks again.
bool has_data(const Site& site, const std::string& cluster) {
  return std::ranges::any_of(site.marks_of(cluster), [&](const Owner& mark) {
    const Pool pool(site.connection, mark.pool);
    if (pool.exists() && !pool.is_active()) return true;
    return std::ranges::any_of(pool.names(), [&](const std::string& name) {
      return (name.ends_with(".qcow2") && mark.volumes.contains(name)) || name.starts_with(snapshot_prefix(mark.id));
    });
  });
}

/// Empty if the cluster is to stay. No `k8slab run` of this machine has it.
std::string reason_to_remove(Sites& sites, const std::string& cluster) {
  // Another user's `up` may be between defining the networks and defining the domains.
  const HostLock lock(addresses_lock);
  for (auto& site : sites) site.look();
  const Lifetime lifetime = Lifetime::of(sites, cluster);
  if (lifetime.has_expired()) return "it expired at " + lifetime.expires;
  if (lifetime.runner == host_lock_scope()) return "the `k8slab run` that made it was killed";
  const bool is_empty = members_of(sites, cluster).empty() &&
                        std::ranges::none_of(sites, [&](const Site& site) { return has_data(site, cluster); });
  return is_empty ? "it has neither machines nor disks" : "";
}

}  // namespace

std::optional<Garbage> collect_cluster(const Target& target, bool dry_run, Reporter& reporter) {
  const HostLock not_running(runner_lock(target.name), std::try_to_lock);
  if (!not_running.is_held()) return std::nullopt;
  // A folder that cannot be read may hold the keys of a cluster elsewhere, so that is an error.
  ClusterFolder(target.name).record();
  Sites sites = connect_to(target.hosts);
  std::string reason = reason_to_remove(sites, target.name);
  // A command that is at work on the cluster may yet give it a new life, so ask again when it has finished.
  if (!reason.empty() && !dry_run)
    down(target, reporter, [&](Sites& locked) { return !(reason = reason_to_remove(locked, target.name)).empty(); });
  return reason.empty() ? std::nullopt : std::optional(Garbage{"cluster", target.name, reason});
}

std::vector<Garbage> collect_volumes(const Site& site, bool dry_run) {
  std::vector<Garbage> found;
  for (const auto& pool : list_pools(site.connection)) {
    for (const auto& name : remove_unfinished_volumes(site, Pool(site.connection, pool), dry_run))
      found.push_back({"volume", name, "it was left half made"});
  }
  return found;
}

}  // namespace k8slab
