#include "snapshots/restore.h"

#include <algorithm>
#include <atomic>

#include "core/tasks.h"
#include "nodes/faults.h"
#include "nodes/power.h"
#include "snapshots/clocks.h"
#include "snapshots/saved_machine.h"
#include "state/layers.h"
#include "state/lifetime.h"
#include "virt/filters.h"
#include "virt/saved_memory.h"
#include "virt/volume_names.h"

namespace k8slab {

Restore::Restore(ExistingCluster& cluster, const std::string& name)
    : cluster_(cluster), store_(cluster), snapshot_(store_.read(name)) {
  cluster.expect_keys();
  // Both are needed once the present state is gone.
  cluster.folder.secrets();
  cluster.folder.journal();
  for (const auto& [domain, machine] : snapshot_.machines) instances_.push_back(place(domain, machine));
  check_volumes();
  for (const auto& instance : instances_) check_what_it_uses(instance);
  check_room();
}

Instances Restore::outsiders() const {
  Instances found = cluster_.instances;
  std::erase_if(found, [&](const Instance& instance) { return snapshot_.machines.contains(instance.domain); });
  return found;
}

Instances Restore::losses() const {
  Instances found = outsiders();
  std::erase_if(found, [](const Instance& instance) {
    return std::ranges::none_of(instance.disks(), [&](const auto& disk) { return instance.pool().has(disk); });
  });
  return found;
}

void Restore::define_machines() {
  for (const auto& instance : outsiders()) {
    const bool is_last = std::ranges::count(instances_, instance.hypervisor, &Instance::hypervisor) == 0;
    delete_instance(instance, cluster_.hypervisors, is_last);
  }
  // The definitions that are about to be replaced may be all that lists a filter.
  for (const auto& instance : cluster_.instances) {
    for (const auto& filter : instance.mark.filters) {
      const auto uses_it = [&](const auto& machine) { return machine.second.filters.contains(filter); };
      if (std::ranges::none_of(snapshot_.machines, uses_it)) remove_filter(instance.connection(), filter);
    }
  }
  for (const auto& instance : instances_) {
    const auto& machine = snapshot_.machines.at(instance.domain);
    restore_definition(instance.connection(), instance.domain, machine.definition);
    instance.pool().create_empty(console_volume(instance.domain));
    for (const auto& filter : machine.filters) {
      if (snapshot_.filter_definitions.contains(filter))
        define_filter(instance.connection(), filter, snapshot_.filter_definitions.at(filter));
    }
    for (const auto& hypervisor : cluster_.hypervisors) {
      for (const auto& entry : instance.mark.reservations)
        update_reservations(hypervisor.connection, entry.network, {entry}, {});
    }
  }
}

void Restore::run(std::optional<Duration> timeout, Reporter& reporter) {
  const Lifetime lifetime = Lifetime::of(cluster_.hypervisors, cluster_.folder.cluster());
  std::atomic<bool> is_any_booted = false;
  Phases phases(reporter);
  phases.run("restore", [&] {
    check_digests(reporter);
    start_pools_and_networks(cluster_);
    discard_machines(cluster_);
    Journal journal = cluster_.folder.journal();
    for (const auto& [section, notes] : snapshot_.journal.items()) journal.replace(section, notes);
    define_machines();
    const auto restore = [&](const Instance& instance) {
      const SavedMachine saved{store_, snapshot_, instance.domain};
      saved.give_disks(instance, reporter);
      if (!saved.give_memory(instance, snapshot_.machines.at(instance.domain).running, reporter)) is_any_booted = true;
    };
    for_each_parallel(instances_, restore, 4);
    for (const auto& hypervisor : cluster_.hypervisors) {
      if (hypervisor.pool) remove_unused_layers(hypervisor.connection, *hypervisor.pool);
    }
    cluster_.look();
    lifetime.apply(cluster_.hypervisors, cluster_.folder.cluster());
  });

  const auto resume = [&] {
    for_each_parallel(instances_,
                      [](const Instance& instance) { start_domain(instance.connection(), instance.domain); });
  };
  if (!cluster_.is_formed()) {
    resume();
    return reporter.note("Kubernetes was not up yet at that time; `k8slab up` carries on from there");
  }
  const Deadlines deadline = cluster_.deadlines(timeout);
  start_and_wait(cluster_, deadline, is_any_booted, phases, reporter, [&] {
    resume();
    phases.run("clocks", [&] { correct_clocks(cluster_, deadline, reporter); });
  });
}

void restore_snapshot(const Target& target, const std::string& name, std::optional<Duration> timeout,
                      const Confirm& confirm, Reporter& reporter) {
  ExistingCluster cluster(target, reporter);
  Restore restore(cluster, name);
  Strings losses;
  for (const auto& instance : restore.losses())
    losses.push_back("remove " + instance.guest.name + ": the snapshot lacks it");
  if (!losses.empty()) confirm(losses);
  restore.run(timeout, reporter);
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
  }
  return removed;
}

}  // namespace k8slab
