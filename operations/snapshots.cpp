#include "operations/snapshots.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "lifecycle/extras.h"
#include "lifecycle/faults.h"
#include "lifecycle/lifetime.h"
#include "lifecycle/power.h"
#include "operations/clocks.h"
#include "operations/snapshot_store.h"
#include "virt/filters.h"
#include "virt/saved_memory.h"

namespace k8slab {
namespace {

Strings disks_of(const Member& member) {
  Strings disks;
  std::ranges::copy_if(member.owner.volumes, std::back_inserter(disks),
                       [](const auto& name) { return name.ends_with(".qcow2"); });
  return disks;
}

void for_each_domain(const Lab& lab, void (*action)(const Connection&, const std::string&)) {
  for_each_parallel(lab.members, [&](const Member& member) { action(member.site->connection, member.node.domain); });
}

void copy_disk(const Member& member, const std::string& from, const std::string& to, const std::string& action,
               Reporter& reporter) {
  run_transfer(reporter, member.node.name, action,
               [&](const auto& progress) { member.site->pool->copy(from, to, progress); });
}

void check_can_be_saved(const Lab& lab) {
  for (const auto& member : lab.members) {
    if (const Strings faults = faults_of(member.owner, member.power); !faults.empty())
      throw Error(member.node.name + " has a fault in force: " + join(faults, ", "), "`k8slab fault heal` undoes it.");
    if (member.power == Power::off) throw Error(member.node.name + " is stopped", "`k8slab start` starts the cluster.");
  }
}

/// The nodes are paused.
Snapshot save_machines(const Lab& lab, const SnapshotStore& store, const std::string& name, Reporter& reporter) {
  Snapshot snapshot{name, format_time(std::time(nullptr))};
  for (const auto& section : sections_about_guests()) snapshot.journal[section] = lab.folder.journal().section(section);
  for (const auto& member : lab.members)
    snapshot.machines[member.node.domain] = {domain_definition(member.site->connection, member.node.domain, true),
                                             disks_of(member), lasting_filters(member)};
  for_each_parallel(
      lab.members,
      [&](const Member& member) {
        run_step(reporter, member.node.name, "save its memory", [&] {
          save_memory(member.site->connection, member.node.domain,
                      member.site->pool->folder() / store.memory_volume(name, member.node));
        });
        for (const auto& disk : disks_of(member))
          copy_disk(member, disk, store.volume(name, disk), "save " + disk, reporter);
      },
      4);
  return snapshot;
}

/// Before anything is given up for it.
void check_can_be_restored(const Lab& lab, const SnapshotStore& store, const Snapshot& snapshot) {
  lab.expect_keys();
  const auto is_in_it = [&](const Member& member) { return snapshot.machines.contains(member.node.domain); };
  if (snapshot.machines.size() != lab.members.size() || !std::ranges::all_of(lab.members, is_in_it)) {
    Strings domains;
    for (const auto& [domain, machine] : snapshot.machines) domains.push_back(domain);
    throw Error(fmt::format("the snapshot {} is of other nodes than the cluster has now: {}", snapshot.name,
                            join(domains, ", ")),
                "Give the cluster file those nodes again and run `k8slab up`; then restore.");
  }
  for (const auto& member : lab.members) {
    for (const auto& filter : snapshot.machines.at(member.node.domain).filters) {
      if (has_filter(member.site->connection, filter)) continue;
      throw Error(fmt::format("the snapshot {} needs the filter {}, which is gone", snapshot.name, filter),
                  "Give that network its `allow` again and run `k8slab up`; then restore.");
    }
    Strings parts{store.memory_volume(snapshot.name, member.node)};
    for (const auto& disk : snapshot.machines.at(member.node.domain).disks)
      parts.push_back(store.volume(snapshot.name, disk));
    for (const auto& part : parts) {
      if (member.site->pool->has_whole(part)) continue;
      throw Error(fmt::format("the snapshot {} has lost its volume {}", snapshot.name, part),
                  "Nothing was changed. Remove it with `k8slab snapshot delete " + snapshot.name + "`.");
    }
  }
}

void restore_machine(const Member& member, const SnapshotStore& store, const Snapshot& snapshot, Reporter& reporter) {
  const auto& machine = snapshot.machines.at(member.node.domain);
  const Site& site = *member.site;
  restore_definition(site.connection, member.node.domain, machine.definition);
  for (const auto& disk : machine.disks)
    copy_disk(member, store.volume(snapshot.name, disk), disk, "restore " + disk, reporter);
  run_step(reporter, member.node.name, "restore its memory", [&] {
    restore_memory(site.connection, member.node.domain,
                   site.pool->folder() / store.memory_volume(snapshot.name, member.node));
  });
}

void restore_journal(const Lab& lab, const Snapshot& snapshot) {
  Journal journal = lab.folder.journal();
  for (const auto& [section, notes] : snapshot.journal.items()) journal.replace(section, notes);
}

/// All disks go before any comes back, so that a run that is cut short leaves no mix of two times.
Strings discard_machines(const Lab& lab) {
  for (const auto& member : lab.members) mend(member);
  for_each_domain(lab, discard_memory);
  Strings removed;
  for (const auto& member : lab.members) {
    for (const auto& disk : disks_of(member)) {
      if (member.site->pool->has(disk)) removed.push_back(disk);
      member.site->pool->remove(disk);
    }
  }
  return removed;
}

}  // namespace

void save_snapshot(const Target& target, const std::string& name, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  Lab lab(target);
  lab.expect_keys();
  check_can_be_saved(lab);
  const SnapshotStore store(lab);
  if (std::ranges::count(store.names(), name) > 0) {
    throw Error(target.name + " has a snapshot named " + name,
                "Choose another name, or remove it with `k8slab snapshot delete " + name + "`.");
  }
  store.remove_incomplete();

  Phases(reporter).run("save", [&] {
    try {
      for_each_domain(lab, pause_domain);
      const Snapshot snapshot = save_machines(lab, store, name, reporter);
      for_each_domain(lab, start_domain);
      store.write(snapshot);
    } catch (...) {
      run_to_the_end([&] {
        // Ctrl-C also ends the ssh behind a remote connection.
        Lab again(target);
        for_each_domain(again, start_domain);
        SnapshotStore(again).remove(name);
      });
      throw;
    }
  });
}

void check_snapshot(const Target& target, const std::string& name) {
  Lab lab(target);
  const SnapshotStore store(lab);
  check_can_be_restored(lab, store, store.read(name));
}

void restore_snapshot(const Target& target, const std::string& name, std::optional<Duration> timeout,
                      Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  Lab lab(target);
  const SnapshotStore store(lab);
  const Snapshot snapshot = store.read(name);
  check_can_be_restored(lab, store, snapshot);
  const Lifetime lifetime = Lifetime::of(lab.sites, target.name);
  Phases phases(reporter);
  phases.run("restore", [&] {
    start_surroundings(lab);
    discard_machines(lab);
    restore_journal(lab, snapshot);
    for_each_parallel(
        lab.members, [&](const Member& member) { restore_machine(member, store, snapshot, reporter); }, 4);
    for (auto& site : lab.sites) site.look();
    lifetime.apply(lab.sites, target.name);
    for_each_domain(lab, start_domain);
  });
  if (!lab.is_formed())
    return reporter.note("Kubernetes was not up yet at that time; `k8slab up` carries on from there");
  phases.run("clocks", [&] { correct_clocks(lab, lab.deadlines(timeout), reporter); });
  wait_until_cluster_is_ready(lab, lab.deadlines(timeout), false, reporter);
}

void delete_snapshot(const Target& target, const std::string& name, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  Lab lab(target);
  const SnapshotStore store(lab);
  store.read(name);
  store.remove(name);
  store.remove_incomplete();
}

Removed down_to_snapshots(const Target& target, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  Lab lab(target);
  const SnapshotStore store(lab);
  if (store.names().empty()) {
    throw Error(target.name + " has no snapshot to keep",
                "Nothing was changed. Make one with `k8slab snapshot save NAME`, or leave --keep-snapshots out.");
  }
  store.remove_incomplete();
  Removed removed{.volumes = discard_machines(lab)};
  for (const auto& site : lab.sites) {
    for (const auto& network : site.networks) {
      if (belongs_to(network.owner, target.name)) stop_network(site.connection, network.name);
    }
  }
  return removed;
}

}  // namespace k8slab
