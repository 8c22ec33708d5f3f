#include "up/render.h"

#include "records/settings.h"
#include "virt/domain_xml.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/pool.h"

namespace k8slab {

Documents render(const Cluster& cluster, Secrets& secrets, const Platform& platform, const std::string& id) {
  const auto bootstrapper = make_bootstrapper(cluster, secrets, choose_tuning(cluster, platform.accel()));
  const std::string& pool = cluster.hosts.front().pool;
  Documents documents = bootstrapper->client_files();
  documents["kubeconfig"] = kubeconfig_of(cluster, bootstrapper->admin());
  for (const auto& network : cluster.networks) {
    if (network.mode != NetworkMode::existing) {
      documents["network-" + network.name + ".xml"] =
          network_xml(cluster, network, network_mark(cluster, network, pool, id));
    }
    if (network.allow) documents["filter-" + network.name + ".xml"] = filter_xml(cluster, network);
  }
  for (const auto& node : cluster.nodes) {
    Documents own = node.blank ? Documents() : bootstrapper->seed(node);
    own.merge(bootstrapper->explain(node));
    own["domain.xml"] = domain_xml(cluster, node, platform, default_pool_folder(pool),
                                   node_mark(cluster, node, platform.accel(), pool, id));
    for (auto& [name, content] : own) documents[node.name + "/" + name] = std::move(content);
  }
  return documents;
}

Secrets stand_in_secrets(const Cluster& cluster) {
  // Talos's would take a second to make.
  Secrets secrets{{{"sa.key", "-"}, {"sa.pub", "-"}}};
  make_bootstrapper(cluster, secrets, {});
  for (auto& [name, value] : secrets.values) value = "<" + name + ">";
  return secrets;
}

}  // namespace k8slab
