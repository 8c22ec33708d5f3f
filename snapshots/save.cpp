#include "snapshots/save.h"

#include "bootstrap/notes.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "nodes/faults.h"
#include "snapshots/agent.h"
#include "snapshots/clocks.h"
#include "snapshots/store.h"
#include "snapshots/volume_checks.h"
#include "state/layers.h"
#include "virt/disk_copy.h"
#include "virt/filters.h"
#include "virt/saved_memory.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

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
  if (!instance.mark.fact(folders_fact).empty()) {
    throw Error(name + " has `mounts`, whose state QEMU cannot save",
                "Take them out of the file and run `k8slab up`. `k8slab cp` copies a folder instead.");
  }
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

/// Has QEMU copy the disk's own data to a new layer, which `overlay` keeps from being removed.
void freeze_disk(const Instance& instance, const std::string& disk, const std::string& overlay,
                 const TransferProgress& progress) {
  const Pool& pool = instance.pool();
  const std::string layer = layer_volume(random_bytes(16));
  const Bytes size = pool.capacity(disk);
  // libvirt 10.8 to 11.10 cannot start a domain on a chain of about 25, so a long one ends in a copy of the whole.
  constexpr std::size_t longest_chain = 16;
  const std::string beneath = backing_chain(pool, disk).size() < longest_chain ? pool.backing_of(disk) : "";
  {
    const HypervisorLock lock = lock_layers(instance.connection(), pool);
    pool.create_disk(layer, size,
                     beneath.empty() ? std::nullopt : std::optional(Pool::Backing{beneath, format_of(beneath)}));
    pool.create_disk(overlay, size, Pool::Backing{layer, "qcow2"});
  }
  copy_disk(instance.connection(), instance.domain, pool.folder() / disk, pool.folder() / layer, !beneath.empty(),
            progress);
}

/// The node is paused. Returns the XML that its memory fits.
std::string save_machine(const Instance& instance, const SnapshotStore& store, const std::string& name,
                         Reporter& reporter) {
  const Pool& pool = instance.pool();
  cancel_copies(instance.connection(), instance.domain);
  // The disks go first: once it has saved the memory, QEMU lets go of them until the guest runs again.
  for (const auto& volume : volumes_to_copy(instance)) {
    const std::string copy = store.volume(name, volume);
    run_transfer(reporter, instance.guest.name, "save " + volume, [&](const auto& progress) {
      is_disk(volume) ? freeze_disk(instance, volume, copy, progress) : pool.write(copy, pool.read(volume));
    });
    if (!is_intact(pool, copy))
      throw Damaged("the volume " + volume + " is damaged",
                    "`k8slab up --rebuild " + instance.guest.name + "` makes the node anew.");
  }
  std::string xml;
  run_step(reporter, instance.guest.name, "save its memory", [&] {
    xml =
        save_memory(instance.connection(), instance.domain, pool.folder() / store.memory_volume(name, instance.domain));
  });
  return xml;
}

std::optional<Snapshot::Heritage> heritage_of(const ExistingCluster& cluster) {
  const Hypervisor& hypervisor = *cluster.instances.front().hypervisor;
  Snapshot::Heritage heritage{.arch = hypervisor.connection.platform().arch,
                              .cpu_signature = hypervisor.connection.cpu_signature()};
  try {
    heritage.secrets = cluster.folder.secrets();
    heritage.cluster = cluster.folder.expect_record().cluster;
  } catch (const Damaged&) {
    return std::nullopt;
  }
  for (const auto& network : hypervisor.networks) {
    if (belongs_to(network.mark, cluster.folder.cluster())) heritage.networks[network.name] = network.mark->facts;
  }
  return heritage;
}

/// The nodes are paused.
Snapshot save_machines(const ExistingCluster& cluster, const SnapshotStore& store, const std::string& name,
                       Reporter& reporter) {
  Snapshot snapshot{name, cluster.folder.cluster(), format_time(std::time(nullptr))};
  for (const auto& section : notes::all) snapshot.journal[section] = cluster.folder.journal().section(section);
  for (const auto& instance : cluster.instances) {
    auto filters = lasting_filters(instance);
    std::erase_if(filters, [&](const auto& filter) { return !has_filter(instance.connection(), filter); });
    for (const auto& filter : filters)
      snapshot.filter_definitions[filter] = filter_definition(instance.connection(), filter);
    snapshot.machines[instance.domain] = {domain_definition(instance.connection(), instance.domain, true),
                                          volumes_to_copy(instance), filters};
  }
  const auto save = [&](const Instance& instance) {
    snapshot.machines.at(instance.domain).running = save_machine(instance, store, name, reporter);
  };
  for_each_parallel(cluster.instances, save, 4);
  return snapshot;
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
    flush_disks(cluster, reporter);
    try {
      for_each_domain(cluster, pause_domain);
      Snapshot snapshot = save_machines(cluster, store, name, reporter);
      for_each_domain(cluster, start_domain);
      for (const auto& instance : cluster.instances) seal_volumes(store, snapshot, instance.pool(), instance.domain);
      snapshot.heritage = heritage_of(cluster);
      store.write(snapshot);
    } catch (...) {
      run_to_the_end([&] {
        // Ctrl-C also ends the ssh behind a remote connection.
        ExistingCluster again(target);
        for_each_domain(again, start_domain);
        SnapshotStore(again).remove(name);
        // Briefly, since Ctrl-C cannot end this wait.
        correct_clocks_after_save(again, 3s, reporter);
      });
      throw;
    }
    correct_clocks_after_save(cluster, 30s, reporter);
  });
}

}  // namespace k8slab
