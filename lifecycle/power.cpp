#include "lifecycle/power.h"

#include "bootstrap/membership.h"
#include "core/tasks.h"
#include "lifecycle/faults.h"
#include "lifecycle/node_access.h"
#include "virt/volume_names.h"

namespace k8slab {

using namespace std::chrono_literals;

void start_surroundings(Lab& lab) {
  for (auto& site : lab.sites) {
    if (site.pool) site.pool->activate();
    for (const auto& network : site.networks) {
      if (belongs_to(network.owner, lab.folder.cluster())) start_network(site.connection, network.name);
    }
    for (const auto& reservation : site.reservations_of(lab.folder.cluster()))
      start_network(site.connection, reservation.network);
  }
}

void heal(const Member& member) {
  if (!member.site->pool->has_whole(root_volume(member.node.domain))) {
    throw Error(member.node.name + " has no disk",
                "`k8slab up` makes the node anew, and `k8slab up --from SNAPSHOT` brings a snapshot back.");
  }
  mend(member);
  start_domain(member.site->connection, member.node.domain);
}

void wait_until_cluster_is_ready(Lab& lab, Deadlines deadline, bool restarted, Reporter& reporter) {
  const KubeClient api = lab.api(deadline(1min));
  Journal journal = lab.folder.journal();
  Phases phases(reporter);
  const Context context = make_context(lab.sites, api, reporter, phases, journal, deadline);
  phases.run("ready", [&] {
    wait_for_api(context, lab.members.front().node);
    if (lab.fact("kubernetes.cni") == "none") return;
    for_each_parallel(lab.members, [&](const Member& member) {
      if (member.node.in_kubernetes()) wait_for_node(context, member.node, restarted);
    });
    if (restarted) wait_for_restarted_pods(context);
    wait_for_system_pods(context);
  });
}

void stop(const Target& target, std::optional<Duration> timeout, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  const Lab lab(target);
  const Duration grace = lab.deadlines(timeout)(2min);
  for_each_parallel(lab.members, [&](const Member& member) {
    const Node& node = member.node;
    mend(member);
    if (member.power == Power::off) return;
    run_step(reporter, node.name, "shut down", [&] {
      if (!shut_down_domain(member.site->connection, node.domain,
                            node.blank ? std::min<Duration>(grace, 10s) : grace) &&
          !node.blank) {
        reporter.warn(node.name + " did not shut down in " + format_duration(grace) + ", and was powered off");
      }
    });
  });
}

void start(const Target& target, std::optional<Duration> timeout, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  Lab lab(target);
  lab.folder.expect_record();
  if (!lab.is_formed()) throw Error(target.name + " was never brought all the way up", "`k8slab up` finishes it.");
  run_step(reporter, target.name, "start the machines", [&] {
    start_surroundings(lab);
    for_each_parallel(lab.members, heal, 8);
  });
  // Nodes that libvirt started by itself may be just as freshly booted.
  wait_until_cluster_is_ready(lab, lab.deadlines(timeout), true, reporter);
}

}  // namespace k8slab
