#include "up/keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/ssh/keys.h"

namespace k8slab {

void expect_nothing_elsewhere(const ExistingCluster& site) {
  const bool is_here = !marks_of(site.hypervisors, site.name()).empty();
  const auto record = is_here ? site.folder.readable_record() : site.folder.record();
  // Its one URI may be written in a new way.
  if (!record || (is_here && record->hosts.size() == 1)) return;
  for (const auto& host : record->hosts) {
    const auto is_it = [&](const Hypervisor& it) { return it.host.uri == host.uri; };
    if (std::ranges::any_of(site.hypervisors, is_it) || Hypervisor(host).marks_of(site.name()).empty()) continue;
    throw Error(
        fmt::format("the cluster {} is on {}", site.name(), host.uri),
        fmt::format("Remove it with `k8slab down {}`, or give this one another name with --name.", site.name()));
  }
}

std::optional<std::string> existing_id(const ExistingCluster& site) {
  const auto marks = marks_of(site.hypervisors, site.name());
  refuse_imported(marks);
  if (marks.empty()) return std::nullopt;
  if (site.folder.id() == marks.front().id) return marks.front().id;
  // A damaged record has its own remedy.
  site.folder.record();
  throw Error(
      fmt::format("a cluster named {} exists, but its keys are not in {}", site.name(), site.folder.path().string()),
      fmt::format("It may be somebody else's. Use the K8SLAB_HOME that it was made with, or run this file as "
                  "another cluster with --name. If nobody needs it, `k8slab down {}` removes it.",
                  site.name()));
}

void expect_no_new_keys(const Secrets& stored, const Secrets& now, const Plan& plan) {
  const Nodes fresh = plan.fresh_nodes();
  if (fresh.size() == plan.cluster->nodes.size()) return;
  StringMap added = now.values;
  std::erase_if(added, [&](const auto& secret) { return stored.values.contains(secret.first); });
  for (const auto& node : fresh) {
    for (const auto& name : own_secrets(node)) added.erase(name);
  }
  if (!added.empty()) throw lost_secret(added.begin()->first);
}

}  // namespace k8slab
