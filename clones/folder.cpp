#include "clones/folder.h"

#include <algorithm>

#include "bootstrap/ssh/keys.h"
#include "bootstrap/talos/talos.h"
#include "cluster/allocation.h"
#include "kube/kubeconfig.h"

namespace k8slab {

Json describe_clone(Json original, const std::vector<Mark>& nodes) {
  const Mark& first = nodes.front();
  original["name"] = first.cluster;
  original["cloneOf"] = first.fact(clone_of_fact);
  original["kubernetes"]["endpoint"] = api_endpoint(Ip::parse(first.fact("api")).value_or(Ip())).https_url();
  for (auto& network : original["networks"]) {
    const std::string segment = first.cluster + "-" + text_at(network, "/name");
    network.update({{"libvirtName", segment}, {"bridge", generated_bridge(segment)}});
  }
  for (auto& node : original["nodes"]) {
    const auto mark =
        std::ranges::find_if(nodes, [&](const Mark& it) { return it.fact("node") == text_at(node, "/name"); });
    if (mark != nodes.end()) node.update({{"domain", mark->fact("domain")}, {"address", mark->fact("address")}});
  }
  return original;
}

void save_clone_folder(const ClusterFolder& folder, const Host& host, const std::vector<Mark>& nodes, Secrets secrets,
                       const Json& original) {
  const Json description = describe_clone(original, nodes);
  Cluster reached{folder.cluster()};
  for (const auto& mark : nodes) reached.nodes.push_back({guest_of(mark)});
  Documents files = nodes.front().distro() == Distro::talos ? Talos(reached, secrets).client_files()
                                                            : SshKeys(reached, secrets).client_files(reached);
  files[folder.kubeconfig().filename()] =
      with_server(kubeconfig_of(reached, stored_admin(secrets)), text_at(description, "/kubernetes/endpoint"));
  folder.save({nodes.front().id, {host}, nodes.front().fact("ssh.user"), description}, secrets, files);
}

}  // namespace k8slab
