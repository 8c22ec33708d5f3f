#include "clones/clone.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "clones/folder.h"
#include "clones/preflight.h"
#include "core/digest.h"
#include "core/log.h"
#include "core/tasks.h"
#include "nodes/power.h"
#include "snapshots/agent.h"
#include "snapshots/saved_machine.h"
#include "snapshots/talos_guest.h"
#include "snapshots/volume_checks.h"
#include "state/user_configs.h"
#include "virt/filters.h"
#include "virt/live_devices.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Resumes or boots the node, and returns when it has its clock and its network.
void start_with_access(const ExistingCluster& clone, const Instance& instance, const AccessInterface& access,
                       Deadlines deadline, Reporter& reporter) {
  // A definition has the interface, and so has the memory of a clone.
  if (std::ranges::count(instance.hypervisor->domain(instance.domain)->macs, access.mac) == 0)
    attach_device(instance.connection(), instance.domain, interface_xml(access));
  start_domain(instance.connection(), instance.domain);
  if (instance.guest.blank) return;
  run_step(reporter, instance.guest.name, "set its clock and its network", [&] {
    if (!clone.traits().has_ssh) {
      renew_talos_leases(instance, access, deadline);
      return set_talos_clock(clone, instance, deadline, reporter);
    }
    if (const std::string complaint = tell_agent(instance, instance.guest.address(), deadline); !complaint.empty())
      reporter.warn(instance.guest.name + ": " + complaint);
  });
}

void note_finished(const Hypervisor& hypervisor, const std::string& cluster) {
  const NetworkInfo& access = *hypervisor.network(access_network(cluster));
  Mark mark = access.mark.value();
  mark.facts.erase(unfinished_fact);
  set_network_mark(hypervisor.connection, access.name, mark);
}

}  // namespace

Cloning::Cloning(const Target& source, const std::string& snapshot, const std::string& name)
    : source_(source.name + "/" + snapshot),
      folder_(name),
      hypervisors_(connect_to(source.hosts)),
      store_(hypervisors_, ClusterFolder(source.name)),
      snapshot_(store_.read(snapshot)),
      origin_(cloneable_origin(snapshot_)) {
  // A cluster that can be cloned is on one host, whichever others its file lists.
  std::erase_if(hypervisors_, [](const Hypervisor& it) { return !it.pool; });
  check_saved_volumes(store_, snapshot_, *hypervisor().pool, snapshot_.domains());
}

Blueprint Cloning::define(const Lifetime& lifetime, Reporter& reporter) {
  const Connection& connection = hypervisor().connection;
  const Pool& pool = *hypervisor().pool;
  const Offer offer{connection.platform(), connection.cpu_signature(), connection.machine_types()};
  const HypervisorLock lock = lock_addresses(hypervisors_);
  hypervisor().look();
  Blueprint blueprint = make_blueprint(snapshot_, {folder_.cluster(), random_digits(16), source_, pool.name(),
                                                   pool.folder(), offer, subnets_on(hypervisor()), lifetime});
  check_room_for(blueprint, hypervisor(), folder_);

  std::vector<Mark> marks;
  for (const auto& machine : blueprint.machines) marks.push_back(machine.mark);
  if (std::filesystem::exists(folder_.path())) forget_cluster(folder_, reporter);
  save_clone_folder(folder_, hypervisor().host, marks, snapshot_.heritage->secrets, snapshot_.heritage->cluster);
  log_to_file(folder_.path() / "k8slab.log");
  Journal journal = folder_.journal();
  for (const auto& [section, notes] : snapshot_.journal.items()) journal.replace(section, notes);

  for (const auto& network : blueprint.networks) define_network(connection, network.name, network.xml);
  for (const auto& [name, xml] : blueprint.filters) define_filter(connection, name, xml);
  for (const auto& machine : blueprint.machines)
    define_domain(connection, machine.mark.fact("domain"), machine.definition);
  return blueprint;
}

bool Cloning::restore(const Blueprint& blueprint, Reporter& reporter) {
  const auto start = [&](const Blueprint::Segment& it) { start_network(hypervisor().connection, it.name); };
  const auto instance_of = [&](const Blueprint::Machine& it) {
    return Instance{guest_of(it.mark), it.mark.fact("domain"), &hypervisor(), Power::off, it.mark};
  };
  const auto give_disks = [&](const Blueprint::Machine& machine) {
    SavedMachine{store_, snapshot_, machine.saved_domain}.give_disks(instance_of(machine), reporter);
    hypervisor().pool->create_empty(console_volume(machine.mark.fact("domain")));
  };
  run_parallel({[&] { for_each_parallel(blueprint.networks, start); },
                [&] { for_each_parallel(blueprint.machines, give_disks, 4); }});

  std::atomic<std::size_t> resumed = 0;
  const auto give_memory = [&](const Blueprint::Machine& machine) {
    const Instance instance = instance_of(machine);
    if (!machine.obstacle.empty()) return warn_of_boot(instance, machine.obstacle, reporter);
    if (SavedMachine{store_, snapshot_, machine.saved_domain}.give_memory(instance, machine.memory_xml, reporter))
      ++resumed;
  };
  for_each_parallel(blueprint.machines, give_memory, 4);
  // Clones do not hold up the commands on their original, so this memory could be that of another save.
  if (store_.read(snapshot_.name).seals != snapshot_.seals)
    throw Error("the snapshot " + source_ + " was saved anew meanwhile", "Run the command again.");
  return resumed == blueprint.machines.size();
}

void Cloning::run(const Lifetime& lifetime, std::optional<Duration> timeout, Phases& phases, Reporter& reporter) {
  const ClusterLock lock(folder_, hypervisors_, reporter);
  Blueprint blueprint;
  bool is_any_booted = false;
  phases.run("define", [&] { blueprint = define(lifetime, reporter); });
  phases.run("restore", [&] { is_any_booted = !restore(blueprint, reporter); });

  ExistingCluster clone(target());
  is_tunnelled_ = clone.is_tunnelled();
  const Deadlines deadline = clone.deadlines(timeout);
  const auto start = [&](const Blueprint::Machine& machine) {
    start_with_access(clone, clone.instance(machine.mark.fact("domain")), machine.access, deadline, reporter);
  };
  start_and_wait(clone, deadline, is_any_booted, phases, reporter, [&] {
    phases.run("network", [&] { for_each_parallel(blueprint.machines, start); });
    note_finished(clone.hypervisors.front(), folder_.cluster());
  });
}

bool is_unfinished_clone(const std::vector<Mark>& marks) {
  return std::ranges::any_of(marks, [](const Mark& mark) { return mark.facts.contains(unfinished_fact); });
}

}  // namespace k8slab
