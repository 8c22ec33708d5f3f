#include "lifecycle/rollout.h"

#include <algorithm>

#include "bootstrap/membership.h"
#include "core/tasks.h"
#include "kube/drain.h"
#include "lifecycle/marks.h"
#include "lifecycle/node_access.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

template <typename Keep>
Nodes only(Nodes nodes, const Keep& keep) {
  std::erase_if(nodes, [&](const Node& node) { return !std::invoke(keep, node); });
  return nodes;
}

bool needs_restart(const NodePlan& entry) {
  return entry.new_hardware && entry.power != Power::off;
}

}  // namespace

void Rollout::run() {
  if (plan.is_settled && extras.changes().empty()) {
    // The API alone can confirm this, which spares a login on every node.
    for_each_parallel(cluster.kubernetes_nodes(), [&](const Node& node) { register_node(context, cluster, node); });
    wait_until_ready(cluster.kubernetes_nodes());
  } else {
    converge();
  }
  context.journal.set("cluster", "settings", live_settings(cluster));
}

void Rollout::converge() {
  // New nodes must not join an older control plane, so the nodes that exist are changed first.
  if (plan.has_upgrades() || std::ranges::any_of(plan.nodes, needs_restart)) {
    const Nodes existing = only(cluster.nodes, [&](const Node& node) { return !entry_of(node).fresh; });
    const Nodes members = only(existing, &Node::in_kubernetes);
    boot(existing);
    if (!members.empty()) form(members);
    if (plan.has_upgrades()) context.phases.run("upgrade", [&] { upgrade(); });
    for (auto& entry : plan.nodes) {
      if (needs_restart(entry)) restart_with_new_hardware(entry);
    }
  }

  const Nodes members = cluster.kubernetes_nodes();
  boot(cluster.nodes);
  // A playbook may have rebooted the nodes.
  if (extras.run_playbooks(context, provisioner.sites, true)) bootstrapper.prepare(context, members);
  form(members);
  extras.apply_cni(context, bootstrapper, fetcher);
  wait_until_ready(members);

  if (!plan.leaving.empty()) {
    context.phases.run("remove", [&] {
      // Workers first, so that the control plane is whole while pods move.
      std::for_each(plan.leaving.rbegin(), plan.leaving.rend(), [&](const Member& member) { remove(member); });
      bootstrapper.connect_pods(context, members);
    });
    wait_until_ready(members);
  }
  provisioner.tidy();
  extras.apply_addons(context, bootstrapper, fetcher);
  extras.run_playbooks(context, provisioner.sites, false);
}

NodePlan& Rollout::entry_of(const Node& node) {
  return *std::ranges::find_if(plan.nodes, [&](const NodePlan& entry) { return entry.node.name == node.name; });
}

void Rollout::boot(const Nodes& nodes) {
  const Nodes guests = only(nodes, [](const Node& node) { return !node.blank; });
  const bool formed = context.journal.get("cluster", "formed") == true;
  context.phases.run("boot", [&] {
    for (const auto& member : plan.leaving) {
      // etcd needs them for its quorum until they have left.
      if (member.node.is_control_plane() && member.site->pool->has(NodeVolumes(cluster, member.node).root))
        start_domain(member.site->connection, member.node.domain);
    }
    const auto start = [&](const Node& node) {
      run_step(context.reporter, node.name, "start",
               [&] { start_domain(entry_of(node).site->connection, node.domain); });
    };
    for_each_parallel(nodes, start, 8);
    for_each_parallel(guests, [&](const Node& node) {
      if (!formed || entry_of(node).fresh || entry_of(node).power == Power::off)
        wait_for_lease(context, *entry_of(node).site, cluster, node, entry_of(node).fresh);
    });
  });
  bootstrapper.prepare(context, guests);
}

void Rollout::form(const Nodes& nodes) {
  bootstrapper.join(context, nodes);
  context.journal.set("cluster", "formed", true);
  context.phases.run("network", [&] {
    for_each_parallel(nodes, [&](const Node& node) {
      context.step(node, "register", [&] { register_node(context, cluster, node); });
    });
    bootstrapper.connect_pods(context, nodes);
  });
}

void Rollout::wait_until_ready(const Nodes& nodes) {
  if (cluster.kubernetes.cni.name == "none") {
    return context.reporter.note("the nodes become Ready once you install a CNI, since the file says `cni: none`");
  }
  context.phases.run("ready", [&] {
    for_each_parallel(nodes, [&](const Node& node) {
      NodePlan& entry = entry_of(node);
      wait_for_node(context, node, !entry.fresh && std::exchange(entry.power, Power::running) != Power::running);
      // A run that was interrupted may have left it drained.
      undrain(context.api, node.name);
    });
    wait_for_system_pods(context);
  });
}

void Rollout::upgrade() {
  bool is_first = true;
  for (auto& entry : plan.nodes) {
    if (entry.upgrade) {
      bootstrapper.upgrade(context, entry.node, *supplies.payload, is_first);
      // A refit since the plan was made may have changed the mark.
      entry.site->look();
      entry.mark = entry.site->domain(entry.node.domain)->owner;
      for (const auto& [name, value] : release_facts(cluster)) entry.mark->facts[name] = value;
      set_domain_owner(entry.site->connection, entry.node.domain, *entry.mark);
      if (cluster.kubernetes.cni.name != "none") wait_for_node(context, entry.node, false);
    }
    is_first = is_first && entry.fresh;
  }
}

void Rollout::restart_with_new_hardware(NodePlan& entry) {
  const Node& node = entry.node;
  const bool has_somewhere_to_drain_to = std::ranges::any_of(plan.nodes, [&](const NodePlan& other) {
    return &other != &entry && !other.fresh && other.node.role == node.role;
  });
  context.phases.run("restart", [&] {
    if (node.in_kubernetes() && has_somewhere_to_drain_to) {
      context.step(node, "drain", [&] { drain(context.api, node.name, context.deadline(5min)); });
    }
    context.step(node, "restart with new hardware", [&] {
      shut_down_domain(entry.site->connection, node.domain, node.blank ? 0s : context.deadline(2min));
      provisioner.refit(entry);
      start_domain(entry.site->connection, node.domain);
    });
  });
  entry.new_hardware = false;
  entry.power = Power::running;
  if (node.blank) return;
  bootstrapper.prepare(context, {node});
  if (!node.in_kubernetes()) return;
  context.phases.run("restart", [&] {
    wait_for_api(context, node);
    if (cluster.kubernetes.cni.name != "none") wait_for_node(context, node, true);
    undrain(context.api, node.name);
  });
}

void Rollout::remove(const Member& member) {
  const Node& node = member.node;
  if (node.in_kubernetes() && member.power == Power::running) {
    context.step(node, "drain", [&] { drain(context.api, node.name, context.deadline(5min)); });
  }
  if (node.is_control_plane()) bootstrapper.leave_etcd(context, node, cluster.first_control_plane());
  run_step(context.reporter, node.name, "delete", [&] {
    // A kubelet that still ran could register again; and the domain must outlast the object, to be found by a next run.
    power_off_domain(member.site->connection, node.domain);
    if (node.in_kubernetes()) context.api.remove(node_path(node.name));
    provisioner.remove(member);
  });
}

}  // namespace k8slab
