#include "bootstrap/kubeadm/kubeadm.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/embedded.h"
#include "bootstrap/kubeadm/config.h"
#include "bootstrap/kubeadm/node_settings.h"
#include "bootstrap/kubeadm/payload.h"
#include "bootstrap/kubeadm/pod_network.h"
#include "bootstrap/kubeadm/role_setup.h"
#include "bootstrap/membership.h"
#include "bootstrap/ssh/cloud_init.h"
#include "cloudinit/machine_scripts.h"
#include "core/digest.h"
#include "core/log.h"
#include "core/tasks.h"
#include "images/oci_archive.h"
#include "kube/drain.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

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

}  // namespace

Kubeadm::Kubeadm(const Cluster& cluster, Secrets& secrets, const Tuning& tuning)
    : cluster_(cluster),
      credentials_(cluster, secrets),
      shells_(cluster, credentials_.ssh, split(credentials_.token, '.').back()),
      tuning_(tuning) {}

Documents Kubeadm::seed(const Node& node) const {
  return cloud_init_seed(cluster_, node, role_setup(cluster_, node, credentials_, tuning_),
                         credentials_.ssh.node_keys.at(node.name));
}

Documents Kubeadm::baking_seed() const {
  return early_seed(baking_setup(cluster_, tuning_));
}

Documents Kubeadm::kernel_copying_seed() const {
  return early_seed({.commands = {{"bash", "-c", std::string(embedded::copy_kernel_sh)}}});
}

Documents Kubeadm::explain(const Node& node) const {
  if (!node.in_kubernetes()) return {};
  const auto config = node.name == cluster_.first_control_plane().name ? init_config : join_config;
  return {{"kubeadm.yaml", config(cluster_, node, credentials_, tuning_)}};
}

Documents Kubeadm::client_files() const {
  return credentials_.ssh.client_files(cluster_);
}

std::optional<Path> Kubeadm::payload(Fetcher& fetcher) const {
  return build_payload(cluster_, fetcher);
}

PayloadParts Kubeadm::payload_parts() const {
  return parts_of_payload(cluster_);
}

void Kubeadm::prepare(const Context& context, const Nodes& nodes) {
  context.phases.run("ssh", [&] {
    for_each_parallel(
        nodes, [&](const Node& node) { context.step(node, "wait for SSH", [&] { shells_.connect(context, node); }); });
  });
  context.phases.run("prepare",
                     [&] { for_each_parallel(nodes, [&](const Node& node) { prepare_node(context, node); }); });
}

void Kubeadm::prepare_node(const Context& context, const Node& node) {
  std::string lacking;
  const auto attempt = [&] {
    if (!node.in_kubernetes()) return;
    context.step(node, "prepare for Kubernetes", [&] {
      try {
        lacking.clear();
        shells_.run(node, prepare_command(node), context.deadline(5min));
      } catch (const Error& error) {
        constexpr std::string_view verdict = "k8slab-lacks: ";
        const std::string last_line = tail(error.evidence, 1);
        if (!last_line.starts_with(verdict)) throw;
        lacking = last_line.substr(verdict.size());
      }
    });
  };
  const auto expect_all_it_needs = [&] {
    // cloud-init may have installed it since.
    if (!lacking.empty()) attempt();
    if (lacking.empty()) return;
    throw Error(
        fmt::format("{} lacks {}, which Kubernetes needs", node.name, lacking),
        fmt::format(
            "Choose another `image` or `kernel`, or add the package to `cloudInit`; then run `k8slab up --rebuild {}`.",
            node.name));
  };
  try {
    await_cloud_init(context, shells_, node, attempt);
  } catch (const Error&) {
    expect_all_it_needs();
    throw;
  }
  expect_all_it_needs();
}

void Kubeadm::set_up_kernel(const Context& context, const Node& node) {
  context.step(node, "set up the kernel", [&] {
    try {
      shells_.run(node, {"bash", "-c", kernel_settings_script(node.kernel, true)}, context.deadline(2min));
    } catch (const ConnectionError&) {
      throw;
    } catch (const Error& error) {
      throw Error(tail(error.evidence, 1), "Correct the group's `kernel` or `hugepages`, and run `k8slab up`.",
                  error.evidence);
    }
  });
}

void Kubeadm::take_devices(const Context& context, const Node& node) {
  context.step(node, "take its new devices",
               [&] { shells_.run(node, {"bash", "-c", take_devices_script(cluster_, node)}, context.deadline(2min)); });
}

void Kubeadm::configure(const Context& context, const Nodes& nodes, bool gives_logins) {
  const Cluster given = gives_logins ? cluster_ : cluster_.without_logins();
  for_each_parallel(nodes, [&](const Node& node) {
    const NamelessFile script(configure_script(given, node, credentials_.admin.ca));
    context.step(node, "set up its runtime, registries and proxy",
                 [&] { shells_.run(node, {"bash", "-s"}, context.deadline(3min), script.path()); });
  });
}

bool Kubeadm::is_member(const Context& context, const Node& node) {
  // Taking the lock waits for a kubeadm that an interrupted run left running.
  const Strings command{"flock", "/var/lib/k8slab/lock", "sh", "-c",
                        "[ ! -e /var/lib/k8slab/member ] || echo is-a-member"};
  return contains(shells_.run(node, command, context.deadline(10min)), "is-a-member");
}

void Kubeadm::run_kubeadm(const Context& context, const Node& node, const std::string& verb) {
  context.step(node, "kubeadm " + verb, [&] {
    try {
      shells_.run(node, {node_script("run-kubeadm"), verb}, context.deadline(10min));
    } catch (ConnectionError& error) {
      // After a timeout the node still answers, and kubeadm's log says more than the console.
      try {
        error.evidence = tail(shells_.run(node, {"tail", "/var/log/k8slab-kubeadm.log"}, 30s));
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
                         {"expiration", format_time(std::time(nullptr) + 7200)},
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

  const bool is_new = !founder;
  context.phases.run("control plane", [&] {
    if (is_new) {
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
      // A rebuilt node, or a failed attempt, may have left a member: it votes before its Node exists.
      if (node.is_control_plane() && !is_new) leave_etcd(context, node, *founder);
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
  if (!cluster_.kubernetes.cni.is_catalogues("bridge")) return;
  const PodSubnets subnets = wait_for_pod_subnets(context, nodes);
  for_each_parallel(nodes, [&](const Node& node) {
    context.step(node, "route the pod network", [&] {
      shells_.run(node,
                  {node_script("pod-network"), bridge_configuration(cluster_, node, subnets),
                   pod_routes(cluster_, node, subnets)},
                  context.deadline(1min));
    });
  });
}

void Kubeadm::leave_etcd(const Context& context, const Guest& leaving, const Node& staying) {
  context.step(staying, "remove " + leaving.name + " from etcd", [&] {
    shells_.run(staying, {node_script("remove-etcd-member"), leaving.address().str()}, context.deadline(2min));
  });
}

}  // namespace k8slab
