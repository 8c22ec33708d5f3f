#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/membership.h"
#include "bootstrap/notes.h"
#include "core/tasks.h"
#include "kube/drain.h"
#include "nodes/ports.h"
#include "plan/marks.h"
#include "plan/noted_settings.h"
#include "up/rollout.h"

namespace k8slab {

using namespace std::chrono_literals;

void Rollout::run(const PlanStep& step) const {
  check_cancelled();
  if (const auto* on_host = std::get_if<HostStep>(&step)) return provisioner.run(*on_host);
  std::visit(*this, std::get<GuestStep>(step));
}

Nodes Rollout::nodes(const Strings& names) const {
  Nodes found;
  for (const auto& name : names) found.push_back(cluster.node(name));
  return found;
}

const char* Rollout::phase_for(const std::string& guest) const {
  return std::ranges::count(cluster.nodes, guest, &Node::name) > 0 ? "restart" : "remove";
}

void Rollout::record(const Node& node, const StringMap& facts) const {
  edit_domain_mark(provisioner.instance(node.name).connection(), node.domain, [&](Mark& mark) {
    for (const auto& [name, value] : facts) mark.facts[name] = value;
  });
}

void Rollout::wait_for_lease(const Node& node) const {
  const Interface& interface = node.interfaces.front();
  const Network& network = cluster.network(interface.network);
  // With several hosts, the lease may come from another's server.
  if (!network.has_dhcp() || cluster.hosts.size() > 1) return;
  context.step(node, "wait for its lease", [&] {
    // libvirt has no event for a lease.
    wait_until(interface.address.str(), context.deadline(3min), [&]() -> Pending {
      std::string seen = fmt::format(
          "{} has not asked for a lease; its disk may not boot, or a firewall may drop UDP 67 on the bridge",
          interface.mac.str());
      for (const auto& lease : list_leases(provisioner.hypervisors.front().connection, network.libvirt_name)) {
        if (lease.mac == interface.mac && lease.address == interface.address) return {};
        if (lease.mac == interface.mac)
          seen = fmt::format("{} was given {} instead", interface.mac.str(), lease.address.str());
      }
      return seen;
    });
  });
}

void Rollout::operator()(const step::OpenPorts& /*step*/) const {
  context.journal.set(notes::cluster, "ports", cluster.ports);
  open_ports(provisioner.folder, provisioner.instances());
}

void Rollout::operator()(const step::Boot& step) const {
  Instances instances = provisioner.instances();
  std::erase_if(instances, [&](const Instance& it) { return std::ranges::count(step.nodes, it.guest.name) == 0; });
  context.phases.run("boot", [&] {
    const auto start = [&](const Instance& it) {
      run_step(context.reporter, it.guest.name, "start", [&] { start_domain(it.connection(), it.domain); });
    };
    for_each_parallel(instances, start, 8);
    for_each_parallel(nodes(step.awaiting_lease), [&](const Node& node) { wait_for_lease(node); });
  });
}

void Rollout::operator()(const step::Prepare& step) const {
  bootstrapper.prepare(context, nodes(step.nodes));
}

void Rollout::operator()(const step::Configure& step) const {
  context.phases.run("prepare", [&] { bootstrapper.configure(context, nodes(step.nodes)); });
}

void Rollout::operator()(const step::Join& step) const {
  bootstrapper.join(context, nodes(step.nodes));
  context.journal.set(notes::cluster, "formed", true);
}

void Rollout::operator()(const step::Register& step) const {
  context.phases.run("network", [&] {
    for_each_parallel(nodes(step.nodes), [&](const Node& node) {
      context.step(node, "register", [&] { register_node(context, cluster, node); });
    });
  });
}

void Rollout::operator()(const step::ConnectPods& step) const {
  context.phases.run("network", [&] { bootstrapper.connect_pods(context, nodes(step.nodes)); });
}

void Rollout::operator()(const step::SendRelease& step) const {
  context.phases.run("upgrade", [&] { bootstrapper.send_release(context, cluster.node(step.node), fetcher); });
}

void Rollout::operator()(const step::Upgrade& step) const {
  const Node& node = cluster.node(step.node);
  context.phases.run("upgrade", [&] {
    bootstrapper.upgrade(context, node, step.turn);
    record(node, release_facts(cluster));
    if (has_cni()) wait_for_node(context, node, false);
  });
}

void Rollout::operator()(const step::UpgradeImage& step) const {
  const Node& node = cluster.node(step.node);
  context.phases.run("upgrade", [&] { bootstrapper.upgrade_image(context, node); });
  record(node, {{"image", cluster.image_name}});
}

void Rollout::operator()(const step::Reconfigure& step) const {
  const Node& node = cluster.node(step.node);
  bool reboots = false;
  context.phases.run("prepare", [&] {
    context.step(node, "try its new configuration", [&] {
      wait_until("an answer", context.deadline(5min), [&]() -> Pending {
        reboots = bootstrapper.must_reboot(node, context.reach(node, cluster.traits().management_port),
                                           context.deadline(30s));
        return {};
      });
    });
    bootstrapper.configure(context, {node});
  });
  if (reboots && !step.is_before_restart) {
    if (step.may_drain) (*this)(step::Drain{node.name});
    (*this)(step::ShutDown{node.name});
    (*this)(step::Boot{{node.name}});
    (*this)(step::AwaitReturn{node.name});
  }
  record(node, machine_config_facts(cluster, node));
}

void Rollout::operator()(const step::Drain& step) const {
  // Not watched, since a node that has died must still be able to leave.
  context.phases.run(phase_for(step.node), [&] {
    run_step(context.reporter, step.node, "drain", [&] { drain(context.api, step.node, context.deadline(5min)); });
  });
}

void Rollout::operator()(const step::ShutDown& step) const {
  const Instance instance = provisioner.instance(step.node);
  context.phases.run("restart", [&] {
    run_step(context.reporter, step.node, "shut down", [&] {
      shut_down_domain(instance.connection(), instance.domain, instance.guest.blank ? 0s : context.deadline(2min));
    });
  });
}

void Rollout::operator()(const step::AwaitReturn& step) const {
  const Node& node = cluster.node(step.node);
  context.phases.run("restart", [&] {
    wait_for_api(context, node);
    if (has_cni()) wait_for_node(context, node, true);
    undrain(context.api, node.name);
  });
}

void Rollout::operator()(const step::AwaitReady& step) const {
  if (!has_cni())
    return context.reporter.note("the nodes become Ready once you install a CNI, since the file says `cni: none`");
  context.phases.run("ready", [&] {
    for_each_parallel(nodes(step.nodes), [&](const Node& node) {
      wait_for_node(context, node, std::ranges::count(step.restarted, node.name) > 0);
      // A run that was interrupted may have left it drained.
      undrain(context.api, node.name);
    });
    wait_for_system_pods(context);
  });
}

void Rollout::operator()(const step::LeaveEtcd& step) const {
  context.phases.run("remove", [&] { bootstrapper.leave_etcd(context, step.guest, cluster.first_control_plane()); });
}

void Rollout::operator()(const step::RemoveNode& step) const {
  const Instance instance = provisioner.instance(step.guest.name);
  context.phases.run("remove", [&] {
    run_step(context.reporter, step.guest.name, "delete", [&] {
      // A kubelet that still ran could register again; and the domain must outlast the object, to be found by a next
      // run.
      power_off_domain(instance.connection(), instance.domain);
      if (step.guest.in_kubernetes()) context.api.remove(node_path(step.guest.name));
      delete_instance(instance, provisioner.hypervisors,
                      std::ranges::count(cluster.nodes, instance.hypervisor->host.name, &Node::host) == 0);
    });
  });
}

void Rollout::operator()(const step::Finish& /*step*/) const {
  announce_clones_registry(provisioner.folder, provisioner.instances(), context.api);
  context.journal.set(notes::cluster, "node settings", node_settings_signature(cluster));
  context.journal.set(notes::cluster, "settings", live_settings(cluster));
}

}  // namespace k8slab
