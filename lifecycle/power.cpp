#include "lifecycle/power.h"

#include "bootstrap/membership.h"
#include "core/tasks.h"
#include "lifecycle/node_access.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

Deadlines deadlines_for(const Lab& lab, std::optional<Duration> timeout) {
  return {lab.fact("libvirt.accel") == "tcg", timeout};
}

void start_machines(Lab& lab) {
  for (auto& site : lab.sites) {
    if (site.pool) site.pool->activate();
    for (const auto& network : site.networks) {
      if (belongs_to(network.owner, lab.folder.cluster())) start_network(site.connection, network.name);
    }
    for (const auto& reservation : site.reservations_of(lab.folder.cluster()))
      start_network(site.connection, reservation.network);
  }
  for_each_parallel(
      lab.members, [](const Member& member) { start_domain(member.site->connection, member.node.domain); }, 8);
}

}  // namespace

void stop(const Target& target, std::optional<Duration> timeout, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  const Lab lab(target);
  const Duration grace = deadlines_for(lab, timeout)(2min);
  for_each_parallel(lab.members, [&](const Member& member) {
    const Node& node = member.node;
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
  const Deadlines deadline = deadlines_for(lab, timeout);
  const KubeClient api = lab.api(deadline(1min));
  Journal journal = lab.folder.journal();
  if (journal.get("cluster", "formed") != true)
    throw Error(target.name + " was never brought all the way up", "`k8slab up` finishes it.");
  run_step(reporter, target.name, "start the machines", [&] { start_machines(lab); });

  Phases phases;
  const Context context = make_context(lab.sites, api, reporter, phases, journal, deadline);
  wait_for_api(context, lab.members.front().node);
  if (lab.fact("kubernetes.cni") == "none") return;
  // Nodes that libvirt started by itself may be just as freshly booted.
  for_each_parallel(lab.members, [&](const Member& member) {
    if (member.node.in_kubernetes()) wait_for_node(context, member.node, true);
  });
  wait_for_system_pods(context);
}

}  // namespace k8slab
