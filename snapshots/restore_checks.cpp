#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "snapshots/restore.h"
#include "snapshots/volume_checks.h"
#include "virt/filters.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {

Instance Restore::place(const std::string& domain, const Snapshot::Machine& machine) const {
  const std::string& name = snapshot_.name;
  const auto mark = mark_in(machine.definition);
  if (!belongs_to(mark, cluster_.folder.cluster()))
    throw Damaged(fmt::format("the snapshot {} is damaged: it has no definition of {}", name, domain),
                  advice_to_delete(snapshot_));
  const std::string memory = store_.memory_volume(name, domain);
  for (auto& hypervisor : cluster_.hypervisors) {
    if (hypervisor.pool && hypervisor.pool->has(memory))
      return {guest_of(*mark), domain, &hypervisor, Power::off, *mark};
  }
  throw Damaged(fmt::format("the snapshot {} has lost its volume {}", name, memory), advice_to_delete(snapshot_));
}

void Restore::check_volumes() const {
  std::map<const Pool*, Strings> domains;
  for (const auto& instance : instances_) domains[&instance.pool()].push_back(instance.domain);
  for (const auto& [pool, names] : domains) check_saved_volumes(store_, snapshot_, *pool, names);
}

void Restore::check_what_it_uses(const Instance& instance) const {
  const auto refuse = [&](const std::string& needed, const std::string& remedy) {
    throw Error(fmt::format("the snapshot {} needs {}", snapshot_.name, needed), "Nothing was changed. " + remedy);
  };
  const Hypervisor& hypervisor = *instance.hypervisor;
  const auto& machine = snapshot_.machines.at(instance.domain);
  if (const auto* domain = hypervisor.domain(instance.domain);
      domain != nullptr && !belongs_to(domain->mark, instance.mark.cluster))
    refuse("the name " + instance.domain + ", which another domain has", "Rename or remove that domain.");
  for (const auto& entry : instance.mark.reservations) {
    if (hypervisor.network(entry.network) == nullptr)
      refuse("the network " + entry.network + ", which is gone",
             "Give the file that network and run `k8slab up`; then restore.");
  }
  for (const auto& filter : machine.filters) {
    if (!snapshot_.filter_definitions.contains(filter) && !has_filter(hypervisor.connection, filter))
      refuse("the filter " + filter + ", which is gone",
             "Give that network its `allow` again and run `k8slab up`; then restore.");
  }
  for (const auto& volume : instance.mark.volumes) {
    if (volume.ends_with(".iso") && std::ranges::count(machine.disks, volume) == 0 &&
        !is_intact(instance.pool(), volume)) {
      refuse("the volume " + volume + ", which is missing or damaged",
             "Run `k8slab up` with a file that has " + instance.guest.name + "; then restore.");
    }
  }
}

void Restore::check_room() const {
  for (const auto& hypervisor : cluster_.hypervisors) {
    if (!hypervisor.pool) continue;
    std::map<std::string, Bytes> taken;
    for (const auto& volume : hypervisor.pool->volumes()) taken[volume.name] = volume.allocation;
    // For the console logs, the markers of unfinished volumes, and the guests' first writes.
    Bytes needed = 8 * MiB;
    Bytes room = hypervisor.pool->available();
    for (const auto& [domain, machine] : snapshot_.machines) {
      for (const auto& disk : machine.disks) needed += taken[store_.volume(snapshot_.name, disk)];
    }
    for (const auto& instance : cluster_.instances) {
      for (const auto& disk : instance.disks()) room += taken[disk];
    }
    if (needed <= room) continue;
    throw Error(fmt::format("the snapshot {} needs {} more than the pool {} has free", snapshot_.name,
                            format_size(needed - room), hypervisor.pool->name()),
                "Nothing was changed. Free some space there, as with `k8slab images prune`.");
  }
}

void Restore::check_digests(Reporter& reporter) const {
  // After `down --keep-snapshots` there is nothing to lose, and the copying itself checks them.
  const auto has_disk = [](const Instance& instance) { return instance.pool().has(root_volume(instance.domain)); };
  if (snapshot_.seals.empty() || std::ranges::none_of(cluster_.instances, has_disk)) return;
  const auto check = [&](const Instance& instance) {
    run_step(reporter, instance.guest.name, "check its saved disks", [&] {
      for (const auto& disk : snapshot_.machines.at(instance.domain).disks) {
        const std::string copy = store_.volume(snapshot_.name, disk);
        check_saved_digest(snapshot_, copy, instance.pool().digest(copy));
      }
    });
  };
  for_each_parallel(instances_, check, 4);
}

}  // namespace k8slab
