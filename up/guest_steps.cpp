#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/membership.h"
#include "bootstrap/notes.h"
#include "core/tasks.h"
#include "kube/drain.h"
#include "plan/noted_settings.h"
#include "records/settings.h"
#include "up/rollout.h"

namespace k8slab {

using namespace std::chrono_literals;

Nodes Rollout::nodes(const Strings& names) const {
  Nodes found;
  for (const auto& name : names) found.push_back(cluster.node(name));
  return found;
}

const char* Rollout::phase_for(const std::string& guest) const {
  return std::ranges::count(cluster.nodes, guest, &Node::name) > 0 ? "restart" : "remove";
}

void Rollout::edit_mark(const Node& node, const std::function<void(Mark&)>& edit) const {
  edit_domain_mark(instance(node.name).connection(), node.domain, edit);
}

void Rollout::record(const Node& node, const StringMap& settings) const {
  edit_mark(node, [&](Mark& mark) { mark.note(settings); });
}

void Rollout::wait_for_lease(const Node& node) const {
  const Interface& interface = node.interfaces.front();
  const Network& network = cluster.network(interface.network);
  // With several hosts, the lease may come from another's server.
  if (!network.has_dhcp() || cluster.hosts.size() > 1) return;
  context.step(node, "wait for its lease", [&] {
    // libvirt has no event for a lease.
    wait_until(interface.address.str(), deadline(3min), [&]() -> Pending {
      std::string seen = fmt::format(
          "{} has not asked for a lease; its disk may not boot, or a firewall may drop UDP 67 on the bridge",
          interface.mac.str());
      for (const auto& lease : list_leases(site.hypervisors.front().connection, network.libvirt_name)) {
        if (lease.mac == interface.mac && lease.address == interface.address) return {};
        if (lease.mac == interface.mac)
          seen = fmt::format("{} was given {} instead", interface.mac.str(), lease.address.str());
      }
      return seen;
    });
  });
}

void Rollout::operator()(const step::AwaitLeases& step) const {
  phases.run("boot", [&] { for_each_parallel(nodes(step.nodes), [&](const Node& node) { wait_for_lease(node); }); });
}

void Rollout::operator()(const step::Prepare& step) const {
  bootstrapper.prepare(context, nodes(step.nodes));
}

void Rollout::operator()(const step::Configure& step) const {
  phases.run("prepare", [&] { bootstrapper.configure(context, nodes(step.nodes), step.gives_logins); });
}

void Rollout::operator()(const step::InstallBuilds& step) const {
  const Nodes changing = nodes(step.nodes);
  for (const auto& node : changing) record(node, unsettled_build_settings());
  phases.run("prepare", [&] {
    bootstrapper.install_builds(context, changing, means.supplies.own_programs.value(), *means.fetcher);
  });
  for (const auto& node : changing) record(node, build_settings(cluster));
}

void Rollout::operator()(const step::SetUpKernels& step) const {
  phases.run("prepare", [&] {
    for_each_parallel(nodes(step.nodes), [&](const Node& node) { bootstrapper.set_up_kernel(context, node); });
  });
}

void Rollout::operator()(const step::TakeDevices& step) const {
  const Node& node = cluster.node(step.node);
  phases.run("prepare", [&] { bootstrapper.take_devices(context, node); });
  edit_mark(node, [](Mark& mark) { mark.has_unused_devices = false; });
}

void Rollout::operator()(const step::Join& step) const {
  bootstrapper.join(context, nodes(step.nodes));
  context.journal.set(notes::cluster, "formed", true);
}

void Rollout::operator()(const step::Register& step) const {
  phases.run("network", [&] {
    for_each_parallel(nodes(step.nodes), [&](const Node& node) {
      context.step(node, "register", [&] {
        register_node(context, cluster, node);
        undrain(context.api, node.name);
      });
    });
  });
}

void Rollout::operator()(const step::ConnectPods& step) const {
  phases.run("network", [&] { bootstrapper.connect_pods(context, nodes(step.nodes)); });
}

void Rollout::operator()(const step::SendRelease& step) const {
  phases.run("upgrade", [&] { bootstrapper.send_release(context, cluster.node(step.node), *means.fetcher); });
}

void Rollout::operator()(const step::Upgrade& step) const {
  const Node& node = cluster.node(step.node);
  phases.run("upgrade", [&] {
    bootstrapper.upgrade(context, node, step.turn);
    record(node, release_settings(cluster, node));
  });
}

void Rollout::operator()(const step::UpgradeImage& step) const {
  const Node& node = cluster.node(step.node);
  phases.run("upgrade", [&] { bootstrapper.upgrade_image(context, node); });
  record(node, image_settings(node));
}

void Rollout::operator()(const step::Reconfigure& step) const {
  const Node& node = cluster.node(step.node);
  bool reboots = false;
  phases.run("prepare", [&] {
    context.step(node, "try its new configuration", [&] {
      wait_until("an answer", deadline(5min), [&]() -> Pending {
        reboots = bootstrapper.must_reboot(node, context.reach(node, cluster.traits().management_port), deadline(30s));
        return {};
      });
    });
    bootstrapper.configure(context, {node}, true);
  });
  if (reboots) asking_for_restart.insert(node.name);
}

void Rollout::operator()(const step::NoteConfigured& step) const {
  const Node& node = cluster.node(step.node);
  record(node, machine_config_settings(cluster, node));
}

void Rollout::operator()(const step::Drain& step) const {
  // Not watched, since a node that has died must still be able to leave.
  phases.run(phase_for(step.node),
             [&] { run_step(reporter, step.node, "drain", [&] { drain(context.api, step.node, deadline(5min)); }); });
}

void Rollout::operator()(const step::ShutDown& step) const {
  const Instance instance = this->instance(step.node);
  phases.run("restart", [&] {
    run_step(reporter, step.node, "shut down", [&] {
      shut_down_domain(instance.connection(), instance.domain, instance.guest.blank ? 0s : deadline(2min));
    });
  });
}

void Rollout::operator()(const step::Undrain& step) const {
  undrain(context.api, step.node);
}

void Rollout::operator()(const step::LeaveEtcd& step) const {
  phases.run("remove", [&] { bootstrapper.leave_etcd(context, step.guest, cluster.first_control_plane()); });
}

void Rollout::operator()(const step::RemoveNode& step) const {
  const Instance instance = this->instance(step.guest.name);
  phases.run("remove", [&] {
    run_step(reporter, step.guest.name, "delete", [&] {
      // A kubelet that still ran could register again; and the domain must outlast the object, to be found by a next
      // run.
      power_off_domain(instance.connection(), instance.domain);
      if (step.guest.in_kubernetes()) context.api.remove(node_path(step.guest.name));
      delete_instance(instance, site.hypervisors,
                      std::ranges::count(cluster.nodes, instance.hypervisor->host.name, &Node::host) == 0);
    });
  });
}

void Rollout::operator()(const step::FillCache& /*step*/) const {
  Json saved = site.folder.journal().sections(notes::all);
  saved[notes::cluster].update(finished_notes(cluster.without_logins()));
  saved[notes::cluster]["passwords"] = false;
  phases.run("cache", [&] { means.fill_cache(site, saved); });
}

void Rollout::operator()(const step::Finish& /*step*/) const {
  if (!site.record().has_cni)
    reporter.note("the nodes become Ready once you install a CNI, since the file says `cni: none`");
  const Json finished = finished_notes(cluster);
  for (const auto& [key, value] : finished.items()) context.journal.set(notes::cluster, key, value);
}

}  // namespace k8slab
