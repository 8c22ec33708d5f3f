#include "clones/folder.h"

#include <algorithm>

#include "bootstrap/ssh/keys.h"
#include "bootstrap/talos/talos.h"
#include "cluster/allocation.h"
#include "kube/kubeconfig.h"
#include "records/records.h"

namespace k8slab {

Json describe_clone(Json original, const std::vector<Mark>& nodes) {
  const Mark& first = nodes.front();
  original["name"] = first.cluster;
  original["cloneOf"] = first.clone->source;
  original["kubernetes"]["endpoint"] = api_endpoint(first.api.value_or(Ip())).https_url();
  for (auto& network : original["networks"]) {
    const std::string segment = first.cluster + "-" + text_at(network, "/name");
    network.update({{"libvirtName", segment}, {"bridge", generated_bridge(segment)}});
  }
  for (auto& node : original["nodes"]) {
    const auto mark =
        std::ranges::find_if(nodes, [&](const Mark& it) { return guest_of(it).name == text_at(node, "/name"); });
    if (mark != nodes.end()) node.update({{"domain", mark->domain}, {"address", guest_of(*mark).address().str()}});
  }
  return original;
}

void save_clone_folder(const ClusterFolder& folder, const Host& host, const std::vector<Mark>& nodes, Secrets secrets,
                       const Json& original) {
  const Json description = describe_clone(original, nodes);
  Cluster reached{folder.cluster()};
  for (const auto& mark : nodes) reached.nodes.push_back({guest_of(mark)});
  Documents files = node_record(nodes.front()).distro == Distro::talos
                        ? Talos(reached, secrets).client_files()
                        : SshKeys(reached, secrets).client_files(reached);
  files[folder.kubeconfig().filename()] =
      with_server(kubeconfig_of(reached, stored_admin(secrets)), text_at(description, "/kubernetes/endpoint"));
  folder.save({nodes.front().id, {host}, node_record(nodes.front()).ssh_user, description}, secrets, files);
}

}  // namespace k8slab
