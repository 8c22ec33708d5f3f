#include "snapshots/save.h"

#include "bootstrap/notes.h"
#include "core/tasks.h"
#include "nodes/faults.h"
#include "snapshots/store.h"
#include "virt/filters.h"
#include "virt/saved_memory.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

void for_each_domain(const ExistingCluster& cluster, void (*action)(const Connection&, const std::string&)) {
  for_each_parallel(cluster.instances,
                    [&](const Instance& instance) { action(instance.connection(), instance.domain); });
}

/// With its seed, a node comes back even after it has been removed from the cluster.
Strings volumes_to_copy(const Instance& instance) {
  Strings volumes = instance.disks();
  if (!instance.guest.blank) volumes.push_back(seed_volume(instance.domain));
  return volumes;
}

void check_can_be_saved(const Instance& instance) {
  const std::string& name = instance.guest.name;
  if (const Strings faults = faults_of(instance.mark, instance.power); !faults.empty())
    throw Error(name + " has a fault in force: " + join(faults, ", "), "`k8slab fault heal` undoes it.");
  if (instance.power == Power::off) throw Error(name + " is stopped", "`k8slab start` starts the cluster.");
  Strings needed = volumes_to_copy(instance);
  std::ranges::move(backing_chain(instance.pool(), root_volume(instance.domain)), std::back_inserter(needed));
  for (const auto& volume : needed) {
    if (instance.pool().has_whole(volume)) continue;
    throw Damaged(name + " has lost its volume " + volume, "`k8slab plan` shows what `k8slab up` would do about it.");
  }
}

/// The node is paused. Returns what its volumes must be like when they are restored.
std::map<std::string, Snapshot::Seal> save_machine(const Instance& instance, const SnapshotStore& store,
                                                   const std::string& name, Reporter& reporter) {
  const Pool& pool = instance.pool();
  std::map<std::string, Snapshot::Seal> seals;
  run_step(reporter, instance.guest.name, "save its memory", [&] {
    save_memory(instance.connection(), instance.domain, pool.folder() / store.memory_volume(name, instance.domain));
  });
  for (const auto& disk : volumes_to_copy(instance)) {
    const std::string copy = store.volume(name, disk);
    run_transfer(reporter, instance.guest.name, "save " + disk, [&](const auto& progress) {
      pool.copy(disk, copy, progress, [&](const std::string& digest) { seals[copy].sha256 = digest; });
      seals[copy].length = pool.length(copy);
    });
    if (!is_intact(pool, copy))
      throw Damaged("the volume " + disk + " is damaged",
                    "`k8slab up --rebuild " + instance.guest.name + "` makes the node anew.");
  }
  return seals;
}

/// The nodes are paused.
Snapshot save_machines(const ExistingCluster& cluster, const SnapshotStore& store, const std::string& name,
                       Reporter& reporter) {
  Snapshot snapshot{name, format_time(std::time(nullptr))};
  for (const auto& section : notes::all) snapshot.journal[section] = cluster.folder.journal().section(section);
  for (const auto& instance : cluster.instances) {
    auto filters = lasting_filters(instance);
    std::erase_if(filters, [&](const auto& filter) { return !has_filter(instance.connection(), filter); });
    for (const auto& filter : filters)
      snapshot.filter_definitions[filter] = filter_definition(instance.connection(), filter);
    snapshot.machines[instance.domain] = {domain_definition(instance.connection(), instance.domain, true),
                                          volumes_to_copy(instance), filters};
  }
  std::mutex mutex;
  const auto save = [&](const Instance& instance) {
    auto seals = save_machine(instance, store, name, reporter);
    const std::scoped_lock lock(mutex);
    snapshot.seals.merge(seals);
  };
  for_each_parallel(cluster.instances, save, 4);
  return snapshot;
}

/// Of the volumes that do not pass through this machine, only the lengths are known.
void note_lengths(const ExistingCluster& cluster, const SnapshotStore& store, Snapshot& snapshot) {
  // libvirt writes the memory without telling the pool.
  for (const auto& hypervisor : cluster.hypervisors) {
    if (hypervisor.pool) hypervisor.pool->refresh();
  }
  for (const auto& instance : cluster.instances) {
    Strings volumes = backing_chain(instance.pool(), root_volume(instance.domain));
    // Each host bakes for itself, so the length of a baked volume differs between them.
    std::erase_if(volumes, [](const auto& volume) { return !is_base_volume(volume); });
    volumes.push_back(store.memory_volume(snapshot.name, instance.domain));
    for (const auto& volume : volumes) snapshot.seals[volume] = {instance.pool().length(volume)};
  }
}

}  // namespace

void save_snapshot(const Target& target, const std::string& name, Reporter& reporter) {
  ExistingCluster cluster(target, reporter);
  cluster.expect_keys();
  const SnapshotStore store(cluster);
  for (const auto& instance : cluster.instances) check_can_be_saved(instance);
  if (store.is_finished(name)) {
    throw Error(target.name + " has a snapshot named " + name,
                "Choose another name, or remove it with `k8slab snapshot delete " + name + "`.");
  }
  // QEMU cannot save a guest that a killed save has left paused, until it has run again.
  for_each_domain(cluster, start_domain);
  store.remove(name);
  for (const auto& other : store.unfinished()) store.remove(other);
  Phases(reporter).run("save", [&] {
    try {
      for_each_domain(cluster, pause_domain);
      Snapshot snapshot = save_machines(cluster, store, name, reporter);
      for_each_domain(cluster, start_domain);
      note_lengths(cluster, store, snapshot);
      store.write(snapshot);
    } catch (...) {
      run_to_the_end([&] {
        // Ctrl-C also ends the ssh behind a remote connection.
        ExistingCluster again(target);
        for_each_domain(again, start_domain);
        SnapshotStore(again).remove(name);
      });
      throw;
    }
  });
}

void delete_snapshot(const Target& target, const std::string& name, Reporter& reporter) {
  ExistingCluster cluster(target, reporter);
  const SnapshotStore store(cluster);
  store.expect(name);
  store.remove(name);
}

}  // namespace k8slab
