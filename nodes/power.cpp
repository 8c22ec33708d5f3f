#include "nodes/power.h"

#include "bootstrap/membership.h"
#include "core/tasks.h"
#include "nodes/context.h"
#include "nodes/faults.h"
#include "nodes/ports.h"
#include "state/port_keeper.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {

using namespace std::chrono_literals;

void start_pools_and_networks(ExistingCluster& cluster) {
  for (auto& hypervisor : cluster.hypervisors) {
    if (hypervisor.pool) hypervisor.pool->activate();
    for (const auto& network : hypervisor.networks) {
      if (belongs_to(network.mark, cluster.folder.cluster())) start_network(hypervisor.connection, network.name);
    }
    for (const auto& reservation : hypervisor.reservations_of(cluster.folder.cluster()))
      start_network(hypervisor.connection, reservation.network);
  }
}

void heal_and_start(const Instance& instance) {
  if (!instance.pool().has_whole(root_volume(instance.domain))) {
    throw Error(instance.guest.name + " has no disk",
                "`k8slab up` makes the node anew, and `k8slab up --from SNAPSHOT` brings a snapshot back.");
  }
  // cloud-init reads it at every boot.
  if (instance.power == Power::off && !instance.guest.blank &&
      !is_intact(instance.pool(), seed_volume(instance.domain)))
    throw Damaged("the volume " + seed_volume(instance.domain) + " is missing or damaged",
                  "`k8slab up` makes it again.");
  heal(instance);
  start_domain(instance.connection(), instance.domain);
}

void start_and_wait(ExistingCluster& cluster, Deadlines deadline, bool restarted, Phases& phases, Reporter& reporter,
                    const std::function<void()>& start_them) {
  const KubeClient api = cluster.api(deadline(1min));
  Journal journal = cluster.folder.journal();
  const Context context = make_context(cluster.instances, api, reporter, phases, journal, deadline);
  start_them();
  phases.run("ready", [&] {
    wait_for_api(context, cluster.instances.front().guest);
    if (cluster.fact("kubernetes.cni") == "none") return;
    for_each_parallel(cluster.instances, [&](const Instance& instance) {
      if (instance.guest.in_kubernetes()) wait_for_node(context, instance.guest, restarted);
    });
    if (restarted) wait_for_restarted_pods(context);
    wait_for_system_pods(context);
  });
  open_ports(cluster.folder, cluster.instances);
  announce_clones_registry(cluster.folder, cluster.instances, api);
}

void stop(const Target& target, std::optional<Duration> timeout, Reporter& reporter) {
  const ExistingCluster cluster(target, reporter);
  close_ports(cluster.folder);
  const Duration grace = cluster.deadlines(timeout)(2min);
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    const Guest& node = instance.guest;
    heal(instance);
    if (instance.power == Power::off) return;
    run_step(reporter, node.name, "shut down", [&] {
      if (!shut_down_domain(instance.connection(), instance.domain,
                            node.blank ? std::min<Duration>(grace, 10s) : grace) &&
          !node.blank) {
        reporter.warn(node.name + " did not shut down in " + format_duration(grace) + ", and was powered off");
      }
    });
  });
}

void start(const Target& target, std::optional<Duration> timeout, Reporter& reporter) {
  ExistingCluster cluster(target, reporter);
  cluster.expect_keys();
  if (!cluster.is_formed()) throw Error(target.name + " was never brought all the way up", "`k8slab up` finishes it.");
  start_pools_and_networks(cluster);
  Phases phases(reporter);
  // Nodes that libvirt started by itself may be just as freshly booted.
  start_and_wait(cluster, cluster.deadlines(timeout), true, phases, reporter, [&] {
    run_step(reporter, target.name, "start the machines",
             [&] { for_each_parallel(cluster.instances, heal_and_start, 8); });
  });
}

}  // namespace k8slab
