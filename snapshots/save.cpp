#include "snapshots/save.h"

#include <fmt/format.h>

#include "bootstrap/notes.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "nodes/clocks.h"
#include "nodes/faults.h"
#include "nodes/link/link.h"
#include "nodes/ready.h"
#include "snapshots/memory.h"
#include "snapshots/volume_checks.h"
#include "state/layers.h"
#include "state/lifetime.h"
#include "state/room.h"
#include "virt/disk_copy.h"
#include "virt/filters.h"
#include "virt/machine_state.h"
#include "virt/saved_memory.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"
#include "virt/volume_tree.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

void for_each_domain(const ExistingCluster& cluster, void (*action)(const Connection&, const std::string&)) {
  for_each_parallel(cluster.instances,
                    [&](const Instance& instance) { action(instance.connection(), instance.domain); });
}

/// So that a node's disks are of use without its memory.
void flush_disks(const ExistingCluster& cluster, Reporter& reporter) {
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    try {
      if (!instance.guest.blank) link_to({cluster, instance, cluster.deadlines({}), reporter})->flush();
    } catch (const Error& error) {
      reporter.warn(fmt::format(
          "{} has not flushed its disks, so if its memory cannot be resumed, it lacks its latest writes: {}",
          instance.guest.name, error.message));
    }
  });
}

/// With its seed, a node comes back even after it has been removed from the cluster.
Strings volumes_to_copy(const Instance& instance) {
  Strings volumes = instance.disks();
  if (!instance.guest.blank) volumes.push_back(seed_volume(instance.domain));
  if (instance.record().boots_directly) std::ranges::move(boot_pins_of(instance.domain), std::back_inserter(volumes));
  return volumes;
}

void check_can_be_saved(const Instance& instance) {
  const std::string& name = instance.guest.name;
  const std::string part = part_that_cannot_be_saved(domain_definition(instance.connection(), instance.domain, false));
  if (!part.empty()) {
    throw Error(name + " has " + part,
                std::string("For snapshots, take that out of the file and run `k8slab up`.") +
                    (instance.record().has_mounts ? " `k8slab cp` copies a folder instead." : ""));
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

/// The most that the save adds to the node's pool.
Bytes room_to_save(const Instance& instance, const VolumeTree& tree) {
  Bytes room = largest_saved_memory(domain_definition(instance.connection(), instance.domain, false));
  for (const auto& volume : volumes_to_copy(instance)) {
    room += tree.size_of(volume);
    if (!is_disk(volume)) continue;
    // They go into the disk, and from there into its new layer.
    for (const auto& layer : tree.layers_to_merge(volume, snapshot_prefix(instance.mark.id)))
      room += 2 * tree.size_of(layer);
  }
  return room;
}

void merge_layers(const Instance& instance, const std::string& disk, const Strings& layers, Reporter& reporter) {
  const Pool& pool = instance.pool();
  run_transfer(reporter, instance.guest.name, "merge the layers of " + disk, [&](const auto& progress) {
    const Path base = pool.backing_of(layers.back());
    absorb_backing(instance.connection(), instance.domain, pool.folder() / disk, base, progress);
    pool.refresh();
    if (pool.backing_of(disk) != base) throw Error("QEMU gave up", full_pool_advice);
  });
}

/// Checks that each pool has room for the save, and merges layers. The nodes run meanwhile.
void prepare_pools(const ExistingCluster& cluster, const std::string& name, Reporter& reporter) {
  for (const auto& instance : cluster.instances) {
    for (const auto& disk : instance.disks())
      await_absorbing(instance.connection(), instance.domain, instance.pool().folder() / disk, [](Bytes, Bytes) {});
  }
  std::map<const Hypervisor*, VolumeTree> trees;
  for (const auto& hypervisor : cluster.hypervisors) {
    if (!hypervisor.pool) continue;
    hypervisor.pool->refresh();
    const VolumeTree& tree = trees.emplace(&hypervisor, hypervisor.pool->volumes()).first->second;
    Bytes needed = 0;
    for (const auto& instance : cluster.instances) {
      if (instance.hypervisor == &hypervisor) needed += room_to_save(instance, tree);
    }
    expect_room(*hypervisor.pool, needed, "the snapshot " + name);
  }
  std::set<const Hypervisor*> changed;
  for (const auto& instance : cluster.instances) {
    for (const auto& disk : instance.disks()) {
      const Strings layers = trees.at(instance.hypervisor).layers_to_merge(disk, snapshot_prefix(instance.mark.id));
      if (layers.empty()) continue;
      merge_layers(instance, disk, layers, reporter);
      changed.insert(instance.hypervisor);
    }
  }
  for (const Hypervisor* hypervisor : changed) remove_unused_layers(hypervisor->connection, *hypervisor->pool);
}

/// Has QEMU copy the disk's own data to a new layer, which `overlay` keeps from being removed.
void freeze_disk(const Instance& instance, const std::string& disk, const std::string& overlay,
                 const TransferProgress& progress) {
  const Pool& pool = instance.pool();
  const std::string layer = layer_volume(random_bytes(16));
  const Bytes size = pool.capacity(disk);
  const std::string beneath = pool.backing_of(disk);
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
      if (is_disk(volume)) return freeze_disk(instance, volume, copy, progress);
      pool.write(copy, pool.read(volume));
    });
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
    const auto record = cluster.folder.expect_record();
    heritage.cluster = record.cluster;
    if (record.project && !record.project->file.empty()) heritage.file = Path(record.project->file).filename();
  } catch (const Damaged&) {
    return std::nullopt;
  }
  for (const auto& network : hypervisor.networks) {
    if (belongs_to(network.mark, cluster.folder.cluster())) heritage.networks[network.name] = facts_of(*network.mark);
  }
  return heritage;
}

/// The nodes are paused.
Snapshot save_machines(const ExistingCluster& cluster, const SnapshotStore& store, const std::string& name,
                       Reporter& reporter) {
  Snapshot snapshot{name, cluster.folder.cluster(), format_time(std::time(nullptr))};
  snapshot.journal = cluster.folder.journal().sections(notes::all);
  for (const auto& instance : cluster.instances) {
    auto filters = lasting_filters(instance);
    std::erase_if(filters, [&](const auto& filter) { return !has_filter(instance.connection(), filter); });
    for (const auto& filter : filters)
      snapshot.filter_definitions[filter] = filter_definition(instance.connection(), filter);
    snapshot.machines[instance.domain] = {domain_definition(instance.connection(), instance.domain, true),
                                          volumes_to_copy(instance), filters, "",
                                          instance.connection().cpu_signature()};
  }
  const auto save = [&](const Instance& instance) {
    snapshot.machines.at(instance.domain).running = save_machine(instance, store, name, reporter);
  };
  for_each_parallel(cluster.instances, save, 4);
  return snapshot;
}

/// The memory passes through this machine twice, which over a slow link would take longer than it ever saves.
void expect_fast_link(const Instance& instance, Clock::time_point start, Bytes passed) {
  constexpr Bytes least_per_second = 20 * MiB;
  const auto seconds = static_cast<Bytes>(since(start) / 1s);
  if (!instance.connection().uri().is_local() && seconds >= 5 && passed < seconds * least_per_second)
    throw Error("the link to the hypervisor was too slow to prepare it for mapping");
}

/// The nodes run meanwhile. Memory that cannot be split stays as it is.
void split_memory(const ExistingCluster& cluster, const SnapshotStore& store, Snapshot& snapshot, Reporter& reporter) {
  std::map<const Hypervisor*, Strings> domains;
  for (const auto& instance : cluster.instances) domains[instance.hypervisor].push_back(instance.domain);
  for (const auto& [hypervisor, its_domains] : domains) choose_forms(snapshot, its_domains, *hypervisor, 0);
  const auto split = [&](const Instance& instance) {
    Snapshot::Machine& machine = snapshot.machines.at(instance.domain);
    if (!machine.reason_for_copy.empty()) return;
    const SavedMemory memory(store, snapshot, instance.domain, *instance.hypervisor);
    run_transfer(reporter, instance.guest.name, "prepare its memory for sharing", [&](const auto& progress) {
      const auto start = Clock::now();
      const Bytes total = memory.whole_length();
      Bytes done = 0;
      try {
        machine = memory.split([&](const ChunkSink& sink) {
          memory.read_whole([&](std::string_view chunk) {
            sink(chunk);
            progress(done += chunk.size(), total);
            expect_fast_link(instance, start, done);
          });
        });
      } catch (const Damaged&) {
        throw;
      } catch (const Error& error) {
        machine.reason_for_copy = error.message;
      }
    });
  };
  for_each_parallel(cluster.instances, split, 4);
}

}  // namespace

void save_for(const std::string& owner, ExistingCluster& cluster, const std::string& name, Reporter& reporter,
              const Amend& amend) {
  const SnapshotStore store(cluster.hypervisors, ClusterFolder(owner));
  flush_disks(cluster, reporter);
  auto room = lock_room(cluster.hypervisors, reporter);
  prepare_pools(cluster, name, reporter);
  const StringMap boots = ready_boots(cluster, reporter);
  const auto finish = [&](Snapshot& snapshot) {
    for (const auto& [domain, boot] : boots) snapshot.machines.at(domain).ready_boot = boot;
    store.refresh();
    split_memory(cluster, store, snapshot, reporter);
    store.refresh();
    seal_volumes(store, snapshot,
                 "Once the cluster is stopped, `k8slab plan` shows what `k8slab up` would do about it.");
    snapshot.heritage = heritage_of(cluster);
    if (amend) amend(snapshot);
    store.write(snapshot);
    room.reset();
  };
  try {
    for (const auto& instance : cluster.instances) note_clock_behind(instance);
    for_each_domain(cluster, pause_domain);
    Snapshot snapshot = save_machines(cluster, store, name, reporter);
    for_each_domain(cluster, start_domain);
    run_parallel(
        {[&] { finish(snapshot); }, [&] { wake_those_that_answer(cluster, cluster.instances, 30s, reporter); }});
  } catch (...) {
    // It is whole, and only the wait for a clock was cut short.
    if (!room) throw;
    run_to_the_end([&] {
      // Ctrl-C also ends the ssh behind a remote connection.
      Target target{cluster.name()};
      for (const auto& hypervisor : cluster.hypervisors) target.hosts.push_back(hypervisor.host);
      ExistingCluster again(target);
      for_each_domain(again, start_domain);
      SnapshotStore(again.hypervisors, ClusterFolder(owner)).remove(name);
      // Briefly, since Ctrl-C cannot end this wait.
      wake_those_that_answer(again, again.instances, 3s, reporter);
    });
    throw;
  }
}

void save_snapshot(const Target& target, const std::string& name, Reporter& reporter, const Amend& amend) {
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
  if (store.names().contains(name)) store.remove(name);
  for (const auto& other : store.unfinished()) store.remove(other);
  set_lifetime(cluster.hypervisors, cluster.name(),
               renewed(lifetime_of(cluster.hypervisors, cluster.name()), cluster.name()));
  Phases(reporter).run("save", [&] { save_for(target.name, cluster, name, reporter, amend); });
}

}  // namespace k8slab
