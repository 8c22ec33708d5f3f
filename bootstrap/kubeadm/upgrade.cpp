#include "bootstrap/kubeadm/config.h"
#include "bootstrap/kubeadm/kubeadm.h"
#include "bootstrap/kubeadm/role_setup.h"
#include "bootstrap/membership.h"
#include "bootstrap/runtimes/runtime.h"
#include "cluster/catalogue.h"
#include "core/tasks.h"
#include "core/yaml.h"
#include "kube/drain.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

const std::string sent_payload = "/var/lib/k8slab/upgrade.iso";

/// kubeadm upgrades from the configuration stored in the cluster, where the old release's tags are pinned.
void store_image_tags(const KubeClient& api, const Cluster& cluster) {
  const std::string path = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config";
  Json stored =
      to_tree(parse_yaml(text_at(api.get(path).value_or(Json()), "/data/ClusterConfiguration"), "kubeadm-config"));
  const Json wanted = cluster_configuration(cluster);
  for (const char* tag : {"/etcd/local/imageTag", "/dns/imageTag"})
    stored[Json::json_pointer(tag)] = field_at(wanted, tag);
  api.merge_patch(path, {{"data", {{"ClusterConfiguration", to_yaml(stored)}}}});
}

}  // namespace

void Kubeadm::send_release(const Context& context, const Node& node, Fetcher& fetcher) {
  context.step(node, "receive Kubernetes v" + cluster_.kubernetes.version.str(), [&] {
    shells_.run(node, {"sh", "-c", "cat > " + sent_payload}, context.deadline(5min), payload(fetcher));
  });
}

void Kubeadm::upgrade(const Context& context, const Node& node, UpgradeTurn turn) {
  const std::string version = "v" + cluster_.kubernetes.version.str();
  context.step(node, "kubeadm upgrade", [&] {
    Strings command{node_script("upgrade-node"), "kubeadm", "upgrade", "node"};
    if (turn.is_first) {
      store_image_tags(context.api, cluster_);
      // The job that kubeadm tries the cluster with gets 15 seconds, and no node on which to run in a small lab.
      command = {node_script("upgrade-node"),           "kubeadm", "upgrade", "apply", "--yes",
                 "--ignore-preflight-errors=CreateJob", version};
      if (cluster_.kubernetes.version.stage != Version::Stage::final)
        command.emplace_back("--allow-experimental-upgrades");
    }
    shells_.run(node, command, context.deadline(15min));
  });
  context.step(node, "replace the kubelet", [&] {
    if (cluster_.kubernetes_nodes().size() > 1) drain(context.api, node.name, context.deadline(5min));
    if (runtime_follows_kubernetes(cluster_)) {
      const std::string script =
          shell_lines({{node_script("install-payload"), sent_payload, "runtime"},
                       {"systemctl", "restart", runtime_named(cluster_.runtime.name).service()}});
      shells_.run(node, {"sh", "-ec", script}, context.deadline(5min));
    }
    Strings command{node_script("upgrade-node"), "kubelet"};
    if (node.kubelet) {
      command = {"sh", "-ec",
                 shell_lines({own_kubelet_command(*node.kubelet, sent_payload),
                              {"systemctl", "restart", "kubelet"},
                              {"rm", sent_payload}})};
    }
    shells_.run(node, command, context.deadline(2min));
    wait_for_kubelet_release(context, node, node.kubelet.value_or(cluster_.kubernetes.version));
    undrain(context.api, node.name);
  });
}

}  // namespace k8slab
