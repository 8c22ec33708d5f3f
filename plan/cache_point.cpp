#include "plan/cache_point.h"

#include <algorithm>

#include "snapshots/passwords.h"
#include "virt/domain_xml.h"
#include "virt/machine_state.h"

namespace k8slab {
namespace {

bool is_a_download(const Addon& addon) {
  if (const auto* chart = addon.as<Chart>()) return chart->source.is_url();
  const auto* manifests = addon.as<Manifests>();
  return manifests != nullptr && std::ranges::all_of(manifests->files, &Source::is_url);
}

}  // namespace

std::size_t cached_addon_count(const Cluster& cluster) {
  const bool has_logins = !cluster.trust.logins.empty();
  const auto first_left = std::ranges::find_if(cluster.addons, [&](const Addon& addon) {
    // One of the user's may need a login for its images.
    return addon.uses_variables || (addon.is_own() && (has_logins || !is_a_download(addon)));
  });
  return first_left - cluster.addons.begin();
}

std::string obstacle_to_caching(const Cluster& cluster) {
  if (cluster.hosts.size() > 1) return "it is on several hosts";
  if (!cluster.takes_payload()) return "before Talos 1.13, nodes cannot be cloned";
  if (!cluster.can_be_cloned()) return "it is on a bridge or an existing network, which others share";
  for (const auto& node : cluster.nodes) {
    const std::string xml = domain_xml(cluster, node, {}, "/", {});
    for (const auto& part : {part_that_cannot_be_saved(xml), part_that_cannot_be_cloned(xml)}) {
      if (!part.empty()) return node.name + " has " + part;
    }
  }
  if (std::ranges::any_of(cluster.playbooks, &Playbook::before_bootstrap))
    return "a playbook runs before Kubernetes is set up";
  const bool needs_logins_early = cluster.traits().has_machine_config || cluster.kubernetes.cni.is_own();
  if (gives_passwords(needs_logins_early ? cluster : cluster.without_logins()))
    return "its nodes need a password, of `logins`, `proxy` or `mirrors`, from the start";
  return "";
}

}  // namespace k8slab
