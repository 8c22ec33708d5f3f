#include "up/keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/ssh/keys.h"
#include "state/existing_cluster.h"

namespace k8slab {

std::optional<std::string> existing_id(const Cluster& cluster, const Hypervisors& hypervisors,
                                       const ClusterFolder& folder) {
  const auto marks = marks_of(hypervisors, cluster.name);
  refuse_imported(marks);
  if (!marks.empty() && marks.front().is_of_a_clone()) {
    throw Error(
        fmt::format("a clone named {} exists, but its keys are not in {}", cluster.name, folder.path().string()),
        "Run this file as another cluster with --name.");
  }
  const auto id = marks.empty() ? std::nullopt : std::optional(marks.front().id);
  if (id && folder.id() != *id) {
    folder.record();
    throw Error(
        fmt::format("a cluster named {} exists, but its keys are not in {}", cluster.name, folder.path().string()),
        fmt::format("It may be somebody else's. Use the K8SLAB_HOME that it was made with, or run this file as "
                    "another cluster with --name. If nobody needs it, `k8slab down {}` removes it.",
                    cluster.name));
  }
  const auto record = id ? folder.readable_record() : folder.record();
  for (const auto& host : record ? record->hosts : std::vector<Host>()) {
    // A URI may be written in a new way.
    if (std::ranges::count(cluster.hosts, host.uri, &Host::uri) > 0 || (id && record->hosts.size() == 1)) continue;
    if (Hypervisor(host).marks_of(cluster.name).empty()) continue;
    throw Error(
        fmt::format("the cluster {} is on {}", cluster.name, host.uri),
        fmt::format("Remove it with `k8slab down {}`, or run this file as another cluster with --name.", cluster.name));
  }
  return id;
}

void expect_no_new_keys(const Secrets& stored, const Secrets& now, const Plan& plan) {
  const Nodes fresh = plan.fresh_nodes();
  if (fresh.size() == plan.cluster.nodes.size()) return;
  StringMap needed = now.values;
  for (const auto& node : fresh) {
    for (const auto& name : own_secrets(node)) needed.erase(name);
  }
  for (const auto& [name, value] : needed) stored.at(name);
}

}  // namespace k8slab
