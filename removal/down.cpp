#include "removal/down.h"

#include <algorithm>

#include "access/port_keeper.h"
#include "access/user_configs.h"
#include "core/tasks.h"
#include "nodes/faults.h"
#include "snapshots/store.h"
#include "snapshots/volume_checks.h"
#include "state/layers.h"
#include "state/shared_volumes.h"
#include "virt/domain_logs.h"
#include "virt/filters.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Goes on after a failure, and tells them all at the end.
class Failures {
 public:
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      messages_.insert(error.message);
      if (hint_.empty()) hint_ = error.hint;
    }
  }

  bool any() const { return !messages_.empty(); }

  void throw_any() const {
    if (any())
      throw Error(join({messages_.begin(), messages_.end()}, "\n"),
                  trim(hint_ + " The rest was removed; `k8slab down` tries again."));
  }

 private:
  std::mutex mutex_;
  std::set<std::string> messages_;
  std::string hint_;
};

void remove_volumes(const Hypervisor& hypervisor, const Mark& mark, Removed& removed, Failures& failures) {
  Pool pool(hypervisor.connection, mark.pool);
  if (!pool.exists()) return;
  pool.activate();
  pool.refresh();
  auto volumes = mark.volumes;
  for (const auto& volume : pool.names()) {
    if (volume.starts_with(snapshot_prefix(mark.id)) || volume.starts_with(resuming_prefix(mark.id)))
      volumes.insert(volume);
  }
  for (const auto& volume : volumes) {
    check_cancelled();
    failures.attempt([&] {
      const bool was_there = pool.has(volume);
      pool.remove(volume);
      if (was_there) removed.volumes.push_back(volume);
    });
  }
  remove_unused_layers(hypervisor.connection, pool);
  remove_unfinished_volumes(hypervisor, pool);
}

/// What carries a mark goes last, so that a run that fails or is cut short leaves the rest to be found.
void clear_hypervisor(const Hypervisor& hypervisor, const std::string& cluster,
                      const std::vector<Reservation>& reservations, Removed& removed, Failures& failures) {
  const Connection& connection = hypervisor.connection;
  Strings domains;
  for (const auto& domain : hypervisor.domains) {
    if (belongs_to(domain.mark, cluster)) domains.push_back(domain.name);
  }
  for_each_parallel(
      domains, [&](const auto& name) { failures.attempt([&] { power_off_domain(connection, name); }); }, 8);
  std::map<std::string, Mark> by_pool;
  for (const auto& mark : hypervisor.marks_of(cluster)) {
    by_pool.try_emplace(mark.pool, mark).first->second.volumes.insert(mark.volumes.begin(), mark.volumes.end());
    for (const auto& filter : mark.filters) failures.attempt([&] { remove_filter(connection, filter); });
  }
  for (const auto& entry : by_pool)
    failures.attempt([&] { remove_volumes(hypervisor, entry.second, removed, failures); });
  for (const auto& network : hypervisor.networks) {
    const bool has_entries = std::ranges::count(reservations, network.name, &Reservation::network) > 0;
    if (has_entries && !belongs_to(network.mark, cluster))
      failures.attempt([&] { update_reservations(connection, network.name, {}, reservations); });
  }
  if (failures.any()) return;

  remove_domain_logs(connection, domains);
  for (const auto& name : domains) failures.attempt([&] { undefine_domain(connection, name); });
  std::ranges::copy(domains, std::back_inserter(removed.domains));
  for (const auto& network : hypervisor.networks) {
    if (!belongs_to(network.mark, cluster)) continue;
    failures.attempt([&] { remove_network(connection, network.name); });
    removed.networks.push_back(network.name);
  }
}

/// With --connect, the folder may be that of a namesake on another hypervisor. A damaged one is of no use to any.
bool folder_is_for(const ClusterFolder& folder, const Hypervisors& hypervisors) {
  const auto record = folder.readable_record();
  return !record || std::ranges::all_of(record->hosts, [&](const Host& host) {
    return std::ranges::any_of(hypervisors, [&](const Hypervisor& hypervisor) {
      return hypervisor.host.uri == host.uri ||
             (record->hosts.size() == 1 &&
              std::ranges::count(hypervisor.marks_of(folder.cluster()), record->id, &Mark::id) > 0);
    });
  });
}

/// Tries the newest first, and warns of each that is damaged.
void expect_whole_snapshot(const SnapshotStore& store, const std::string& cluster, Reporter& reporter) {
  const auto succeeds = [&](const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const Damaged& error) {
      reporter.warn(error.message);
      return false;
    }
  };
  std::vector<Snapshot> snapshots;
  for (const auto& name : store.names()) succeeds([&] { snapshots.push_back(store.read(name)); });
  std::ranges::sort(snapshots, std::greater(), &Snapshot::saved);
  if (std::ranges::any_of(snapshots, [&](const auto& it) { return succeeds([&] { check_snapshot(store, it); }); }))
    return;
  throw Error(cluster + " has no snapshot to keep" + (store.names().empty() ? "" : " that is whole"),
              "Nothing was changed. Make one with `k8slab snapshot save NAME`, or leave --keep-snapshots out.");
}

}  // namespace

Removed down(const Target& target, Reporter& reporter, const DownCondition& condition) {
  const ClusterFolder folder(target.name);
  Hypervisors hypervisors = connect_to(target.hosts);
  const ClusterLock lock(folder, hypervisors, reporter);
  if (condition && !condition(hypervisors)) return {};
  return remove_cluster(hypervisors, folder, reporter);
}

Removed remove_cluster(Hypervisors& hypervisors, const ClusterFolder& folder, Reporter& reporter) {
  const bool has_folder = folder_is_for(folder, hypervisors);
  std::vector<Reservation> reservations;
  for (const auto& hypervisor : hypervisors)
    std::ranges::copy(hypervisor.reservations_of(folder.cluster()), std::back_inserter(reservations));

  Removed removed;
  Failures failures;
  for (auto& hypervisor : hypervisors) {
    clear_hypervisor(hypervisor, folder.cluster(), reservations, removed, failures);
    // libvirt may only now have finished defining something for a run that was killed.
    hypervisor.look();
    clear_hypervisor(hypervisor, folder.cluster(), {}, removed, failures);
    remove_dead_locks(hypervisor.connection, false);
  }
  failures.throw_any();
  if (has_folder && (!removed.domains.empty() || std::filesystem::exists(folder.path())))
    forget_cluster(folder, reporter);
  return removed;
}

Strings discard_machines(const ExistingCluster& cluster) {
  for (const auto& instance : cluster.instances) heal(instance);
  for_each_parallel(cluster.instances,
                    [](const Instance& instance) { discard_memory(instance.connection(), instance.domain); });
  Strings removed;
  for (const auto& instance : cluster.instances) {
    for (const auto& disk : instance.disks()) {
      if (instance.pool().has(disk)) removed.push_back(disk);
      instance.pool().remove(disk);
    }
    remove_resuming_volumes(instance.pool(), instance.mark);
  }
  return removed;
}

Removed down_to_snapshots(const Target& target, Reporter& reporter) {
  ExistingCluster cluster(target, reporter);
  const SnapshotStore store(cluster);
  expect_whole_snapshot(store, target.name, reporter);
  for (const auto& name : store.unfinished()) store.remove(name);
  close_ports(cluster.folder);
  Removed removed{.volumes = discard_machines(cluster)};
  for (const auto& hypervisor : cluster.hypervisors) {
    if (hypervisor.pool) remove_unused_layers(hypervisor.connection, *hypervisor.pool);
    for (const auto& network : hypervisor.networks) {
      if (belongs_to(network.mark, target.name)) stop_network(hypervisor.connection, network.name);
    }
  }
  return removed;
}

}  // namespace k8slab
