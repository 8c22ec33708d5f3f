#include <fmt/format.h>

#include <algorithm>

#include "access/user_configs.h"
#include "bootstrap/notes.h"
#include "clones/folder.h"
#include "core/archive.h"
#include "core/log.h"
#include "removal/down.h"
#include "state/layers.h"
#include "up/reviver.h"
#include "virt/filters.h"
#include "virt/live_devices.h"
#include "virt/saved_memory.h"
#include "virt/volume_names.h"

namespace k8slab {

const Hypervisor& Reviver::hypervisor_of(const Blueprint::Machine& machine) const {
  return hypervisor_named(site.hypervisors, machine.host);
}

void Reviver::operator()(const step::RemoveClone& step) const {
  run_step(reporter, step.name, "remove the earlier clone",
           [&] { remove_cluster(site.hypervisors, site.folder, reporter); });
}

void Reviver::operator()(const step::Discard& step) const {
  discard_machines(site);
  for (const auto& instance : instances(step.outsiders)) {
    const auto& machines = plan.blueprint.machines;
    const bool is_last = std::ranges::count(machines, instance.hypervisor->host.name, &Blueprint::Machine::host) == 0;
    delete_instance(instance, site.hypervisors, is_last);
  }
  for (const auto& instance : site.instances) {
    // What it shows is of the state that is gone.
    instance.pool().remove(console_volume(instance.domain));
    // The definitions that are about to be replaced may be all that lists a filter.
    for (const auto& filter : instance.mark.filters) {
      const auto uses_it = [&](const auto& machine) { return machine.second.filters.contains(filter); };
      if (std::ranges::none_of(source->index().machines, uses_it)) remove_filter(instance.connection(), filter);
    }
  }
}

void Reviver::define_machine(const Blueprint::Machine& machine) const {
  const Connection& connection = hypervisor_of(machine).connection;
  restore_definition(connection, machine.mark.domain, machine.definition);
  for (const auto& [name, xml] : plan.blueprint.filters) {
    if (machine.mark.filters.contains(name)) define_filter(connection, name, xml);
  }
  // A new network has its entries in its definition.
  if (!plan.blueprint.networks.empty()) return;
  for (const auto& hypervisor : site.hypervisors) {
    for (const auto& entry : machine.mark.reservations)
      update_reservations(hypervisor.connection, entry.network, {entry}, {});
  }
}

void Reviver::operator()(const step::DefineSaved& step) const {
  const Snapshot& snapshot = source->index();
  const Blueprint& blueprint = plan.blueprint;
  const Hypervisor& first = hypervisor_of(blueprint.machines.front());
  if (step.is_new_clone) {
    if (std::filesystem::exists(site.folder.path())) forget_cluster(site.folder, reporter);
    save_clone_folder(site.folder, first.host, blueprint.node_marks(), snapshot.heritage->secrets,
                      snapshot.heritage->cluster);
  }
  log_to_file(site.folder.path() / "k8slab.log");
  Journal journal = site.folder.journal();
  for (const auto& section : notes::all) {
    if (!snapshot.journal.contains(section)) journal.clear(section);
  }
  for (const auto& [section, notes] : snapshot.journal.items()) journal.replace(section, notes);
  if (step.is_from_cache) journal.set(notes::cluster, notes::untouched, true);
  for (const auto& network : blueprint.networks) define_network(first.connection, network.mark.network, network.xml);
  for (const auto& machine : blueprint.machines) define_machine(machine);
}

void Reviver::take_from_snapshot(const Task& work) const {
  std::exception_ptr failure;
  try {
    work();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  try {
    source->expect_unchanged();
  } catch (const Error&) {
    site.look();
    remove_cluster(site.hypervisors, site.folder, reporter);
    throw;
  }
  if (failure) std::rethrow_exception(failure);
}

void Reviver::operator()(const step::GiveDisks& step) const {
  const Blueprint& blueprint = plan.blueprint;
  if (!step.empty_payload.empty()) {
    const NamelessFile file;
    ArchiveWriter::iso(file.path(), "K8SLAB").finish();
    hypervisor_of(blueprint.machines.front()).pool->write(step.empty_payload, read_file(file.path()));
  }
  const auto start = [&](const Blueprint::Segment& it) {
    start_network(hypervisor_of(blueprint.machines.front()).connection, it.mark.network);
  };
  const auto give = [&](const Blueprint::Machine& machine) {
    source->give_disks(machine, reporter);
    hypervisor_of(machine).pool->create_empty(console_volume(machine.mark.domain));
  };
  // A clone's networks take as long to start as its disks to be made.
  take_from_snapshot([&] {
    run_parallel({[&] { for_each_parallel(blueprint.networks, start); },
                  [&] { for_each_parallel(blueprint.machines, give, 4); }});
  });
}

void Reviver::operator()(const step::GiveMemory& /*step*/) const {
  const auto give = [&](const Blueprint::Machine& machine) {
    const std::string name = guest_of(machine.mark).name;
    const Connection& connection = hypervisor_of(machine).connection;
    if (!machine.obstacle.empty()) return;
    try {
      run_step(reporter, name, "restore its memory", [&] { source->give_memory(machine); });
    } catch (const Error& error) {
      source->expect_unchanged();
      if (plan.all<step::DefineSaved>().front().is_from_cache) throw Damaged(error.message);
      return reporter.warn(boot_warning(name, error.message));
    }
    // A definition has the interface, and so has the memory of a clone.
    if (machine.access &&
        std::ranges::count(describe_domain(connection, machine.mark.domain).value().macs, machine.access->mac) == 0)
      attach_device(connection, machine.mark.domain, interface_xml(*machine.access));
  };
  take_from_snapshot([&] { for_each_parallel(plan.blueprint.machines, give, 4); });
  if (plan.all<step::Discard>().empty()) return;
  for (const auto& hypervisor : site.hypervisors) {
    if (hypervisor.pool) remove_unused_layers(hypervisor.connection, *hypervisor.pool);
  }
}

}  // namespace k8slab
