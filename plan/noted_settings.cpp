#include "plan/noted_settings.h"

#include "bootstrap/membership.h"
#include "core/digest.h"
#include "images/mirrors.h"

namespace k8slab {

std::string node_settings_signature(const Cluster& cluster) {
  StringMap logins;
  for (const auto& [registry, login] : cluster.trust.logins) logins[registry] = login.basic;
  Json settings = Json::array(
      {registry_mirrors_for_nodes(cluster.mirrors), logins, cluster.trust.authorities, cluster.proxy_variables(),
       cluster.registry.empty() ? "" : cluster.registry + " " + cluster.registry_endpoint().str()});
  for (const auto& patch : cluster.runtime.patches) settings.push_back(patch);
  return sha256(settings.dump());
}

Json live_settings(const Cluster& cluster) {
  Json settings;
  for (const auto& node : cluster.nodes) {
    settings["labels of " + node.name] = node.labels;
    settings["taints of " + node.name] = to_objects(taints_of(cluster, node));
  }
  for (const auto& network : cluster.networks) {
    Json& rules = settings["allow rules of " + network.name];
    for (const auto& rule : network.allow.value_or(std::vector<AllowRule>())) {
      rules.push_back({rule.protocol, rule.first_port, rule.last_port, rule.from ? rule.from->str() : ""});
    }
  }
  return settings;
}

Json finished_notes(const Cluster& cluster) {
  // The last of them tells the next run that this one came to its end.
  return {{"node settings", node_settings_signature(cluster)}, {"settings", live_settings(cluster)}};
}

}  // namespace k8slab
