#include "bootstrap/kubeadm/kubeadm.h"

#include <fcntl.h>
#include <fmt/chrono.h>

#include <algorithm>

#include "bootstrap/kubeadm/config.h"
#include "bootstrap/kubeadm/payload.h"
#include "bootstrap/kubeadm/pod_network.h"
#include "bootstrap/kubeadm/role_setup.h"
#include "bootstrap/membership.h"
#include "core/digest.h"
#include "core/log.h"
#include "core/tasks.h"
#include "core/yaml.h"
#include "images/oci_archive.h"
#include "kube/drain.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

SshSession::Input from_file(const Path& path) {
  return [path](const ChunkSink& sink) { File(path, O_RDONLY).read(sink); };
}

PodSubnets wait_for_pod_subnets(const Context& context, const Nodes& nodes) {
  PodSubnets subnets;
  wait_until("Kubernetes to give each node a pod subnet", context.deadline(3min), [&]() -> Pending {
    subnets = pod_subnets_of(context.api.list("/api/v1/nodes"));
    const auto lacking = std::ranges::find_if(
        nodes, [&](const Node& node) { return std::ranges::count(subnets, node.name, &PodSubnet::node) == 0; });
    return lacking == nodes.end() ? std::nullopt : Pending(lacking->name + " has none");
  });
  return subnets;
}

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

Kubeadm::Kubeadm(const Cluster& cluster, Secrets& secrets, bool emulated)
    : cluster_(cluster), credentials_(cluster, secrets), emulated_(emulated) {}

Documents Kubeadm::seed(const Node& node) const {
  return cloud_init_seed(cluster_, node, role_setup(cluster_, node, credentials_, emulated_),
                         credentials_.node_keys.at(node.name));
}

Documents Kubeadm::explain(const Node& node) const {
  if (!node.in_kubernetes()) return {};
  const auto config = node.name == cluster_.first_control_plane().name ? init_config : join_config;
  return {{"kubeadm.yaml", config(cluster_, node, credentials_, emulated_)}};
}

Documents Kubeadm::client_files() const {
  std::string known_hosts;
  for (const auto& node : cluster_.nodes) {
    if (!node.blank)
      known_hosts += fmt::format("{} {}\n", node.address().str(), credentials_.node_keys.at(node.name).host_public_key);
  }
  return {{"id_ed25519", credentials_.login_key}, {"known_hosts", known_hosts}};
}

std::optional<Path> Kubeadm::payload(Fetcher& fetcher) const {
  return build_payload(cluster_, fetcher);
}

SshSession& Kubeadm::connect(const Context& context, const Node& node) {
  const SshLogin login{cluster_.ssh_user, credentials_.login_key, credentials_.node_keys.at(node.name).host_public_key};
  wait_until("an answer", context.deadline(4min), [&]() -> Pending {
    SshSession fresh(context.reach(node, 22), login, std::min<Duration>(context.deadline(10s), 1min));
    const std::scoped_lock lock(mutex_);
    sessions_.insert_or_assign(node.name, std::move(fresh));
    return {};
  });
  return session(node);
}

SshSession& Kubeadm::session(const Node& node) {
  const std::scoped_lock lock(mutex_);
  return sessions_.at(node.name);
}

std::string Kubeadm::run(const Node& node, const Strings& command, Duration timeout, const SshSession::Input& input) {
  const std::string line = (cluster_.ssh_user == "root" ? "" : "sudo -n ") + shell_command(command);
  log_debug(fmt::format("{}: {}", node.name, line));
  const auto result = session(node).run(line, timeout, input);
  const std::string output = replace_all(result.output, split(credentials_.token, '.').back(), "(secret)");
  if (result.exit_code == 0) return output;
  log_debug(output);
  throw Error(fmt::format("{} exited with code {}", Path(command.front()).filename().string(), result.exit_code),
              fmt::format("Look around with `k8slab ssh {}`. `k8slab up` carries on from here.", node.domain),
              tail(output));
}

void Kubeadm::prepare(const Context& context, const Nodes& nodes) {
  context.phases.run("ssh", [&] {
    for_each_parallel(nodes,
                      [&](const Node& node) { context.step(node, "wait for SSH", [&] { connect(context, node); }); });
  });
  context.phases.run("prepare", [&] {
    for_each_parallel(nodes, [&](const Node& node) {
      if (node.in_kubernetes()) {
        context.step(node, "install containerd and Kubernetes",
                     [&] { run(node, prepare_command(cluster_, node), context.deadline(5min)); });
      }
      context.step(node, "wait for cloud-init",
                   [&] { run(node, {node_script("await-cloud-init")}, context.deadline(15min)); });
    });
  });
}

bool Kubeadm::is_member(const Context& context, const Node& node) {
  // Taking the lock waits for a kubeadm that an interrupted run left running.
  const Strings command{"flock", "/var/lib/k8slab/lock", "sh", "-c",
                        "[ ! -e /var/lib/k8slab/member ] || echo is-a-member"};
  return contains(run(node, command, context.deadline(10min)), "is-a-member");
}

void Kubeadm::run_kubeadm(const Context& context, const Node& node, const std::string& verb) {
  context.step(node, "kubeadm " + verb, [&] {
    try {
      run(node, {node_script("run-kubeadm"), verb}, context.deadline(10min));
    } catch (ConnectionError& error) {
      // After a timeout the node still answers, and kubeadm's log says more than the console.
      try {
        error.evidence = tail(run(node, {"tail", "/var/log/k8slab-kubeadm.log"}, 30s));
      } catch (const Error& unreadable) {
        log_debug(unreadable.message);
      }
      throw;
    }
  });
}

void Kubeadm::admit_token(const KubeClient& api) const {
  const auto parts = split(credentials_.token, '.');
  const std::string name = "bootstrap-token-" + parts.front();
  const StringMap fields{{"token-id", parts.front()},
                         {"token-secret", parts.back()},
                         {"expiration", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr) + 7200))},
                         {"usage-bootstrap-authentication", "true"},
                         {"usage-bootstrap-signing", "true"},
                         {"auth-extra-groups", "system:bootstrappers:kubeadm:default-node-token"}};
  Json secret{{"apiVersion", "v1"},
              {"kind", "Secret"},
              {"metadata", {{"name", name}}},
              {"type", "bootstrap.kubernetes.io/token"}};
  for (const auto& [key, value] : fields) secret["data"][key] = base64(value);
  api.apply("/api/v1/namespaces/kube-system/secrets/" + name, secret);
}

void Kubeadm::join(const Context& context, const Nodes& nodes) {
  std::vector<char> member(nodes.size());
  for_each_parallel(
      nodes, [&](const Node& node) { member[&node - nodes.data()] = static_cast<char>(is_member(context, node)); });
  Nodes joining;
  std::optional<Node> founder;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (member[i] == 0) joining.push_back(nodes[i]);
    if (member[i] != 0 && nodes[i].is_control_plane() && !founder) founder = nodes[i];
  }

  context.phases.run("control plane", [&] {
    if (!founder) {
      founder = joining.front();
      joining.erase(joining.begin());
      run_kubeadm(context, *founder, "init");
    }
    wait_for_api(context, *founder);
  });
  context.phases.run("join", [&] {
    if (joining.empty()) return;
    admit_token(context.api);
    const auto join_node = [&](const Node& node) {
      // A rebuilt node, or a failed attempt, has left a member that would block this one.
      if (node.is_control_plane() && context.api.get(node_path(node.name))) leave_etcd(context, node, *founder);
      context.api.remove(node_path(node.name));
      run_kubeadm(context, node, "join");
    };
    // etcd admits one new member at a time.
    const auto workers = std::ranges::find(joining, Role::worker, &Node::role);
    std::for_each(joining.begin(), workers, join_node);
    for_each_parallel(Nodes(workers, joining.end()), join_node);
  });
}

void Kubeadm::connect_pods(const Context& context, const Nodes& nodes) {
  if (cluster_.kubernetes.cni.name != "bridge") return;
  const PodSubnets subnets = wait_for_pod_subnets(context, nodes);
  for_each_parallel(nodes, [&](const Node& node) {
    context.step(node, "route the pod network", [&] {
      run(node,
          {node_script("pod-network"), bridge_configuration(cluster_, node, subnets),
           pod_routes(cluster_, node, subnets)},
          context.deadline(1min));
    });
  });
}

void Kubeadm::preload(const Context& context, const Nodes& nodes, Fetcher& fetcher, const Strings& images) {
  std::map<std::string, Path> archives;
  for (const auto& reference : images) archives[ImageReference::parse(reference).str()];
  for_each_parallel(archives, [&](auto& entry) {
    const auto image = fetcher.container_image(entry.first);
    entry.second = fetcher.cache().derive("oci archive " + entry.first + " " + image.manifest.sha256,
                                          [&](const Path& path) { write_oci_archive(image, path); });
  });
  for_each_parallel(nodes, [&](const Node& node) {
    const Strings present =
        split(run(node, {"ctr", "--namespace", "k8s.io", "images", "list", "--quiet"}, context.deadline(1min)), '\n');
    for (const auto& entry : archives) {
      if (std::ranges::count(present, entry.first) > 0) continue;
      context.step(node, "load " + entry.first, [&] {
        run(node, {"ctr", "--namespace", "k8s.io", "images", "import", "-"}, context.deadline(5min),
            from_file(entry.second));
      });
    }
  });
}

void Kubeadm::leave_etcd(const Context& context, const Node& leaving, const Node& staying) {
  context.step(staying, "remove " + leaving.name + " from etcd", [&] {
    run(staying, {node_script("remove-etcd-member"), leaving.address().str()}, context.deadline(2min));
  });
}

void Kubeadm::upgrade(const Context& context, const Node& node, const Path& payload, bool is_first) {
  const std::string version = "v" + cluster_.kubernetes.version.str();
  context.step(node, "receive Kubernetes " + version, [&] {
    run(node, {"sh", "-c", "cat > /var/lib/k8slab/upgrade.iso"}, context.deadline(5min), from_file(payload));
  });
  context.step(node, "kubeadm upgrade", [&] {
    Strings command{node_script("upgrade-node"), "kubeadm", "upgrade", "node"};
    if (is_first) {
      store_image_tags(context.api, cluster_);
      // The job that kubeadm tries the cluster with gets 15 seconds, and no node on which to run in a small lab.
      command = {node_script("upgrade-node"),           "kubeadm", "upgrade", "apply", "--yes",
                 "--ignore-preflight-errors=CreateJob", version};
    }
    run(node, command, context.deadline(15min));
  });
  context.step(node, "replace the kubelet", [&] {
    if (cluster_.kubernetes_nodes().size() > 1) drain(context.api, node.name, context.deadline(5min));
    run(node, {node_script("upgrade-node"), "kubelet"}, context.deadline(2min));
    wait_until("it to report " + version, context.deadline(3min), [&]() -> Pending {
      const auto reported =
          text_at(context.api.get(node_path(node.name)).value_or(Json()), "/status/nodeInfo/kubeletVersion");
      return reported.starts_with(version) ? std::nullopt : Pending("it reports " + reported);
    });
    undrain(context.api, node.name);
  });
}

}  // namespace k8slab
