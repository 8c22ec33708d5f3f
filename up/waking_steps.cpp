#include "access/ports.h"
#include "bootstrap/notes.h"
#include "nodes/clocks.h"
#include "nodes/faults.h"
#include "nodes/power.h"
#include "state/lifetime.h"
#include "up/reviver.h"

namespace k8slab {

using namespace std::chrono_literals;

void Reviver::operator()(const step::StartNetworks& /*step*/) const {
  start_pools_and_networks(site);
}

void Reviver::operator()(const step::Heal& step) const {
  heal(instance(step.node));
}

void Reviver::operator()(const step::SetLifetime& step) const {
  set_lifetime(site.hypervisors, site.name(), step.lifetime);
}

void Reviver::operator()(const step::OpenPorts& step) const {
  if (step.ports) site.folder.journal().set(notes::cluster, "ports", *step.ports);
  open_ports(site.folder, site.instances);
}

void Reviver::operator()(const step::Boot& step) const {
  site.folder.journal().set(notes::cluster, notes::untouched, nullptr);
  const auto start = [&](const Instance& it) { run_step(reporter, it.guest.name, "start", [&] { start_node(it); }); };
  phases.run("boot", [&] { for_each_parallel(instances(step.nodes), start, 8); });
}

void Reviver::operator()(const step::Wake& step) const {
  using enum step::Wake::After;
  phases.run(step.after == cloning ? "network" : "clocks", [&] {
    if (step.after == pause) return wake_those_that_answer(site, instances(step.nodes), 30s, reporter);
    for_each_parallel(instances(step.nodes),
                      [&](const Instance& it) { wake(site, it, step.after == cloning, deadline, reporter); });
  });
  if (step.after != cloning) return;
  const Hypervisor& hypervisor = *site.instances.front().hypervisor;
  Mark access = hypervisor.network(access_network(site.name()))->mark.value();
  access.clone->is_unfinished = false;
  set_network_mark(hypervisor.connection, access.network, access);
}

void Reviver::operator()(const step::AwaitReady& step) const {
  ReadyWait wait{step.extent, step.nodes};
  // Without this step, nothing has logged in to a node since it was resumed.
  if (plan.all<step::Prepare>().empty()) {
    for (const auto& machine : plan.blueprint.machines) {
      const std::string& boot = source->index().machines.at(machine.saved_domain).ready_boot;
      if (!boot.empty()) wait.resumed_boots[machine.mark.domain] = boot;
    }
  }
  phases.run("ready", [&] { await_ready(site, wait, deadline, reporter); });
  for (const auto& it : step.extent == Extent::nodes ? instances(step.nodes) : site.instances) {
    if (it.mark.is_kernel_untried)
      edit_domain_mark(it.connection(), it.domain, [](Mark& mark) { mark.is_kernel_untried = false; });
  }
}

void Reviver::operator()(const step::AnnounceRegistry& /*step*/) const {
  announce_clones_registry(site.folder, site.api(deadline(1min)));
}

}  // namespace k8slab
