#include "nodes/power.h"

#include "access/port_keeper.h"
#include "core/tasks.h"
#include "nodes/clocks.h"
#include "nodes/faults.h"
#include "state/layers.h"

namespace k8slab {

using namespace std::chrono_literals;

namespace {

/// Once the node has stopped, it no longer maps a snapshot's memory.
void let_go_of_memory(const Instance& instance) {
  if (remove_resuming_volumes(instance.pool(), instance.mark))
    remove_unused_layers(instance.connection(), instance.pool());
}

}  // namespace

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

void start_node(const Instance& instance) {
  const Power power = power_of(instance.connection(), instance.domain);
  // A boot takes the time from the hypervisor.
  if (power != Power::running) note_clock_behind(instance, power == Power::paused);
  start_domain(instance.connection(), instance.domain);
  // It may have come back from libvirt's managed save.
  if (power == Power::off && !describe_domain(instance.connection(), instance.domain).value().is_mapped())
    let_go_of_memory(instance);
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
    let_go_of_memory(instance);
  });
}

}  // namespace k8slab
