#include "up/source_snapshot.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/log.h"
#include "core/tasks.h"
#include "snapshots/memory.h"
#include "snapshots/volume_checks.h"
#include "virt/filters.h"
#include "virt/memory_claim.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {

SourceSnapshot::SourceSnapshot(Hypervisors& hypervisors, const std::string& cluster, const std::string& name,
                               bool is_locked, Reporter& reporter)
    : hypervisors_(hypervisors),
      is_locked_(is_locked),
      store_(hypervisors, ClusterFolder(cluster)),
      observed_{read(cluster, name, reporter)} {
  locate_machines();
}

Snapshot SourceSnapshot::read(const std::string& cluster, const std::string& name, Reporter& reporter) const {
  try {
    return store_.read(name);
  } catch (const Error&) {
    if (is_locked_) throw;
    // It may only be in the making, or on its way out.
    const ClusterLock lock(ClusterFolder(cluster), hypervisors_, reporter);
    return store_.read(name);
  }
}

void SourceSnapshot::locate_machines() {
  for (const auto& domain : index().domains()) {
    const std::string memory = store_.memory_volume(index().name, domain);
    const auto has_it = [&](const Hypervisor& it) { return it.pool && it.pool->has(memory); };
    const auto found = std::ranges::find_if(hypervisors_, has_it);
    if (found == hypervisors_.end()) {
      expect_unchanged();
      throw Damaged(fmt::format("the snapshot {} has lost its volume {}", index().name, memory),
                    advice_to_delete(index()));
    }
    observed_.hosts[domain] = found->host.name;
  }
}

const Hypervisor& SourceSnapshot::hypervisor_of(const Blueprint::Machine& machine) const {
  return hypervisor_named(hypervisors_, machine.host);
}

void SourceSnapshot::expect_unchanged() const {
  if (is_locked_) return;
  try {
    if (store_.read(index().name).seals == index().seals) return;
  } catch (const Error&) {
    // It could be read a moment ago.
    check_cancelled();
  }
  throw Error(fmt::format("the snapshot {}/{} was deleted or saved anew meanwhile", index().cluster, index().name),
              "Run the command again.");
}

void SourceSnapshot::check_what_it_uses(const Blueprint::Machine& machine) const {
  const auto lack = [&](const std::string& needed, const std::string& remedy) {
    return Error(fmt::format("the snapshot {} needs {}", index().name, needed), remedy + "; then restore.");
  };
  const Hypervisor& hypervisor = hypervisor_of(machine);
  const auto& saved = index().machines.at(machine.saved_domain);
  for (const auto& filter : saved.filters) {
    if (!index().filter_definitions.contains(filter) && !has_filter(hypervisor.connection, filter))
      throw lack("the filter " + filter + ", which is gone", "Give that network its `allow` again and run `k8slab up`");
  }
  for (const auto& volume : machine.mark.volumes) {
    const bool is_saved = std::ranges::count(saved.disks, volume) > 0;
    if (!volume.ends_with(".iso") || is_saved || is_intact(*hypervisor.pool, volume)) continue;
    throw lack("the volume " + volume + ", which is missing or damaged",
               "Run `k8slab up` with a file that has " + guest_of(machine.mark).name);
  }
}

void SourceSnapshot::check_room(const Plan& plan, const ExistingCluster& site, const Hypervisor& hypervisor) const {
  const Pool& pool = *hypervisor.pool;
  // For the console logs, the markers of unfinished volumes, and the guests' first writes.
  const Bytes for_each_machine = is_locked_ ? 4 * MiB : 64 * MiB;
  Bytes needed = 0;
  for (const auto& machine : plan.blueprint.machines) {
    if (machine.host != hypervisor.host.name) continue;
    needed += for_each_machine;
    for (const auto& disk : index().machines.at(machine.saved_domain).disks)
      needed += pool.length(store_.volume(index().name, disk));
  }
  Bytes room = pool.available();
  if (needed <= room) return;
  const auto given_up = hypervisor.volumes_of(site.name());
  for (const auto& volume : pool.volumes()) {
    if (is_disk(volume.name) && given_up.contains(volume.name)) room += volume.allocation;
  }
  if (needed <= room) return;
  throw Error(fmt::format("the snapshot {} needs {} more than the pool {} has free", index().name,
                          format_size(needed - room), pool.name()),
              "Free some space there, as with `k8slab images prune`.");
}

void SourceSnapshot::check_digests(const Plan& plan, Reporter& reporter) const {
  const auto check_machine = [&](const Blueprint::Machine& machine) {
    run_step(reporter, guest_of(machine.mark).name, "check its saved disks", [&] {
      for (const auto& disk : index().fixed_volumes(machine.saved_domain)) {
        const std::string copy = store_.volume(index().name, disk);
        check_saved_digest(index(), copy, hypervisor_of(machine).pool->digest(copy));
      }
    });
  };
  for_each_parallel(plan.blueprint.machines, check_machine, 4);
}

void SourceSnapshot::check(const Plan& plan, const ExistingCluster& site, Reporter& reporter) const {
  const step::DefineSaved step = plan.all<step::DefineSaved>().front();
  try {
    for (const auto& hypervisor : hypervisors_) {
      Strings domains;
      for (const auto& [domain, host] : observed_.hosts) {
        if (host == hypervisor.host.name) domains.push_back(domain);
      }
      if (domains.empty()) continue;
      check_saved_volumes(store_, index(), *hypervisor.pool, domains);
      check_room(plan, site, hypervisor);
    }
    if (!step.is_new_clone && !step.is_from_cache) {
      for (const auto& machine : plan.blueprint.machines) check_what_it_uses(machine);
    }
    // With nothing to lose, it is enough that the copying checks them.
    if (step.replaces_disks && !index().seals.empty()) check_digests(plan, reporter);
  } catch (const Error&) {
    expect_unchanged();
    throw;
  }
}

void SourceSnapshot::give_disks(const Blueprint::Machine& machine, Reporter& reporter) const {
  for (const auto& disk : index().machines.at(machine.saved_domain).disks) {
    const std::string copy = store_.volume(index().name, disk);
    const std::string volume = renamed(disk, machine.saved_domain, machine.mark.domain);
    run_transfer(reporter, guest_of(machine.mark).name, "restore " + volume, [&](const auto& progress) {
      hypervisor_of(machine).pool->copy(copy, volume, progress,
                                        [&](const std::string& digest) { check_saved_digest(index(), copy, digest); });
    });
  }
}

void SourceSnapshot::give_memory(const Blueprint::Machine& machine) const {
  const Hypervisor& hypervisor = hypervisor_of(machine);
  const SavedMemory memory(store_, index(), machine.saved_domain, hypervisor);
  std::string reason = machine.resumption.reason_for_copy;
  try {
    if (machine.resumption.is_mapped())
      return memory.resume_mapped(machine.mark, machine.memory_xml, machine.resumption.charge);
  } catch (const Damaged&) {
    throw;
  } catch (const Error& error) {
    // A copy takes more than it was charged, if the host is overcommitted.
    const Bytes more = node_record(machine.mark).memory - machine.resumption.charge;
    if (unclaimed_memory(hypervisor.connection, more) < more) throw;
    reason = "mapping it failed: " + error.message;
  }
  log_debug(fmt::format("the memory of {} is copied: {}", machine.mark.domain, reason));
  memory.resume_copied(machine.mark, machine.memory_xml, reason);
}

}  // namespace k8slab
