#include "removal/gc.h"

#include <fmt/format.h>

#include <algorithm>

#include "clones/origin.h"
#include "removal/down.h"
#include "snapshots/store.h"
#include "state/layers.h"
#include "state/lifetime.h"
#include "state/shared_volumes.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Its domains may have been undefined by hand, and `up` would give them their disks again.
bool has_data(const Hypervisor& hypervisor, const std::string& cluster) {
  return std::ranges::any_of(hypervisor.marks_of(cluster), [&](const Mark& mark) {
    const Pool pool(hypervisor.connection, mark.pool);
    if (pool.exists() && !pool.is_active()) return true;
    return std::ranges::any_of(pool.names(), [&](const std::string& name) {
      return (is_disk(name) && mark.volumes.contains(name)) || name.starts_with(snapshot_prefix(mark.id));
    });
  });
}

/// Empty if the cluster is to stay. No `k8slab run` of this machine has it.
std::string reason_to_remove(Hypervisors& hypervisors, const std::string& cluster) {
  const Lifetime lifetime = lifetime_of(hypervisors, cluster);
  if (has_expired(lifetime)) return "it expired at " + lifetime.expires;
  if (lifetime.runner == host_lock_scope()) return "the `k8slab run` that made it was killed";
  if (!lifetime.is_kept && is_unfinished_clone(marks_of(hypervisors, cluster)))
    return "it is a clone that was left half made";
  const bool is_empty =
      instances_of(hypervisors, cluster).empty() &&
      std::ranges::none_of(hypervisors, [&](const Hypervisor& hypervisor) { return has_data(hypervisor, cluster); });
  return is_empty ? "it has neither machines nor disks" : "";
}

std::vector<Garbage> collect_snapshots(const Target& target, bool dry_run, Reporter& reporter) {
  Hypervisors hypervisors = connect_to(target.hosts);
  const ClusterFolder folder(target.name);
  const auto record = folder.readable_record();
  if ((record && record->hosts.size() > hypervisors.size()) || marks_of(hypervisors, target.name).empty()) return {};
  find_pools(hypervisors, target.name);
  const auto is_stopped = [](const Hypervisor& it) { return it.pool && !it.pool->is_active(); };
  if (std::ranges::any_of(hypervisors, is_stopped)) return {};
  const SnapshotStore store(hypervisors, folder);
  if (store.unfinished().empty()) return {};
  // It may only be in the making.
  const ClusterLock lock(folder, hypervisors, reporter);
  std::vector<Garbage> found;
  for (const auto& name : store.unfinished()) {
    if (!dry_run) store.remove(name);
    found.push_back({"snapshot", target.name + "/" + name, "it was left half made or half deleted"});
  }
  if (!dry_run) store.remove_holder_if_empty();
  return found;
}

}  // namespace

Hypervisors& GarbageCollector::survey(const std::vector<Host>& hosts) {
  Strings uris;
  for (const auto& host : hosts) uris.push_back(host.uri);
  if (surveys_.contains(uris)) return surveys_.at(uris);
  Hypervisors hypervisors = connect_to(hosts);
  // Another user's `up` may be between defining the networks and defining the domains.
  const HypervisorLock lock = lock_addresses(hypervisors);
  for (auto& hypervisor : hypervisors) hypervisor.look();
  return surveys_[uris] = std::move(hypervisors);
}

const std::set<std::string>& GarbageCollector::volumes_in(const Hypervisor& hypervisor, const std::string& pool) {
  const auto [entry, is_new] = volumes_.try_emplace({hypervisor.host.uri, pool});
  if (!is_new) return entry->second;
  const Pool found(hypervisor.connection, pool);
  found.refresh();
  std::ranges::move(found.names(), std::inserter(entry->second, entry->second.end()));
  return entry->second;
}

bool GarbageCollector::has_unfinished_snapshot(const Hypervisors& hypervisors, const std::string& cluster) {
  std::map<std::string, bool> is_finished;
  for (const auto& hypervisor : hypervisors) {
    const auto marks = hypervisor.marks_of(cluster);
    if (marks.empty()) continue;
    for (const auto& [name, has_index] : snapshots_among(volumes_in(hypervisor, marks.front().pool), marks.front().id))
      is_finished[name] |= has_index;
  }
  return std::ranges::any_of(is_finished, [](const auto& entry) { return !entry.second; });
}

std::vector<Garbage> GarbageCollector::collect_cluster(const Target& target) {
  const HostLock not_running(runner_lock(target.name), std::try_to_lock);
  if (!not_running.is_held()) return {};
  const ClusterFolder folder(target.name);
  const bool is_damaged = !folder.readable_record() && std::filesystem::exists(folder.path() / "cluster.json");
  Hypervisors& hypervisors = survey(target.hosts);
  if (is_damaged && marks_of(hypervisors, target.name).empty()) {
    reporter_.warn(
        fmt::format("{} is damaged, and may hold the keys of a cluster elsewhere; `k8slab down {}` removes it",
                    folder.path().string(), target.name));
    return {};
  }
  std::string reason = reason_to_remove(hypervisors, target.name);
  if (reason.empty()) {
    if (!has_unfinished_snapshot(hypervisors, target.name)) return {};
    return collect_snapshots(target, dry_run_, reporter_);
  }
  // A command that is at work on the cluster may yet give it a new life, so ask again when it has finished.
  if (!dry_run_)
    down(target, reporter_,
         [&](Hypervisors& locked) { return !(reason = reason_to_remove(locked, target.name)).empty(); });
  if (reason.empty()) return {};
  return {{"cluster", target.name, reason}};
}

std::vector<Garbage> collect_volumes(const Hypervisor& hypervisor, bool dry_run) {
  if (!dry_run) remove_dead_locks(hypervisor.connection, true);
  std::vector<Garbage> found;
  for (const auto& pool_name : list_pools(hypervisor.connection)) {
    const Pool pool(hypervisor.connection, pool_name);
    for (const auto& layer : remove_unused_layers(hypervisor.connection, pool, dry_run))
      found.push_back({"volume", layer.name, "no disk or snapshot needs it"});
    for (const auto& name : remove_unfinished_volumes(hypervisor, pool, dry_run))
      found.push_back({"volume", name, "it was left half made"});
  }
  return found;
}

}  // namespace k8slab
