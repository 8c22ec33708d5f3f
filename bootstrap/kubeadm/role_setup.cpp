#include "bootstrap/kubeadm/role_setup.h"

#include <fmt/format.h>

#include "bootstrap/embedded.h"
#include "bootstrap/kubeadm/config.h"
#include "bootstrap/kubeadm/node_settings.h"
#include "bootstrap/kubeadm/pod_network.h"
#include "bootstrap/kubeadm/vip.h"
#include "bootstrap/runtimes/runtime.h"
#include "cloudinit/first_boot/script.h"
#include "cloudinit/system/system.h"
#include "cluster/catalogue.h"

namespace k8slab {
namespace {

using Files = std::vector<CopiedFile>;

constexpr const char* payload_disk = "/dev/disk/by-id/virtio-payload";

CopiedFile script(const std::string& name, std::string_view text) {
  return {node_script(name), std::string(text), "0755"};
}

CopiedFile unit(const std::string& name, std::string_view text) {
  return {"/etc/systemd/system/" + name + ".service", std::string(text), "0644"};
}

/// So that kubectl just works after `k8slab ssh`.
CopiedFile users_kubeconfig(const Cluster& cluster, const KubeadmCredentials& credentials) {
  const auto& user = cluster.ssh_user;
  return {(user == "root" ? "/root" : "/home/" + user) + "/.kube/config", kubeconfig_of(cluster, credentials.admin),
          "0600", user};
}

/// What installing the payload needs, on a node or while baking.
Files installer_files(const Cluster& cluster, const Tuning& tuning) {
  std::string scheduling = tuning.is_batch_scheduled ? "CPUSchedulingPolicy=batch\n" : "";
  if (tuning.timer_slack) scheduling += fmt::format("TimerSlackNSec={}ms\n", tuning.timer_slack->count());
  const ContainerRuntime& runtime = runtime_named(cluster.runtime.name);
  const auto go_service = [&](const std::string& name, std::string_view text) {
    return unit(name, replace_all(replace_all(std::string(text), "[Service]\n", "[Service]\n" + scheduling),
                                  "@SERVICE@", runtime.service()));
  };
  Files files{runtime_configuration(cluster),
              {"/etc/crictl.yaml", fmt::format("runtime-endpoint: {}\ntimeout: 30\n", runtime_socket(cluster)), "0644"},
              {"/etc/modules-load.d/k8slab.conf", "overlay\nbr_netfilter\nnf_conntrack\n", "0644"},
              go_service(runtime.service(), embedded::runtime_service),
              go_service("kubelet", embedded::kubelet_service),
              script("runtime", runtime.script()),
              script("hide-media", embedded::hide_media_sh),
              script("install-payload", embedded::install_payload_sh),
              script("install-runtime", embedded::install_runtime_sh)};
  std::ranges::move(runtime.other_files(), std::back_inserter(files));
  return files;
}

Files runtime_files(const Cluster& cluster, const Tuning& tuning) {
  std::string settings =
      "net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\nnet.bridge.bridge-nf-call-ip6tables = 1\n";
  if (cluster.kubernetes.dual_stack()) settings += "net.ipv6.conf.all.forwarding = 1\n";
  Files files = installer_files(cluster, tuning);
  files.push_back({"/etc/sysctl.d/90-k8slab.conf", settings, "0644"});
  // A container that ignores SIGTERM would hold every shutdown up for 90 seconds.
  files.push_back(
      {fmt::format("/etc/systemd/system/{}.scope.d/k8slab.conf", runtime_named(cluster.runtime.name).scope_prefix()),
       "[Scope]\nTimeoutStopSec=15\n", "0644"});
  return files;
}

Files member_files(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials,
                   const Tuning& tuning) {
  Files files = runtime_files(cluster, tuning);
  files.insert(files.end(), {script("prepare-node", embedded::prepare_node_sh),
                             script("run-kubeadm", embedded::run_kubeadm_sh),
                             script("patiently", embedded::patiently_sh),
                             script("upgrade-node", embedded::upgrade_node_sh),
                             {discovery_path, discovery_config(cluster, credentials), "0644"},
                             {"/etc/k8slab/join.yaml", join_config(cluster, node, credentials, tuning), "0600"}});
  if (cluster.kubernetes.cni.is_catalogues("bridge")) {
    files.insert(files.end(), {script("pod-network", embedded::pod_network_sh),
                               unit("k8slab-pod-network", embedded::k8slab_pod_network_service)});
  }
  if (tuning.has_cheap_certificates) files.push_back(script("serving-certificates", embedded::serving_certificates_sh));
  if (!node.is_control_plane()) return files;

  files.push_back({"/etc/k8slab/init.yaml", init_config(cluster, node, credentials, tuning), "0600"});
  files.push_back({"/etc/k8slab/control-plane.env", control_plane_settings(cluster, tuning), "0644"});
  files.push_back(script("static-pods", embedded::static_pods_sh));
  files.push_back(script("found-cluster", embedded::found_cluster_sh));
  if (const auto first = founders_bridge_configuration(cluster, node))
    files.push_back({"/etc/k8slab/first-cni.conflist", *first + "\n", "0644"});
  for (const auto& [name, pem] : credentials.pki) files.push_back({"/etc/k8slab/pki/" + name, pem, "0600"});
  files.push_back(script("boot-control-plane", embedded::boot_control_plane_sh));
  files.push_back(unit("k8slab-control-plane", embedded::k8slab_control_plane_service));
  if (tuning.has_few_probes) std::ranges::move(probe_patches(), std::back_inserter(files));
  if (tuning.favours_control_plane)
    files.push_back({"/etc/systemd/system/system.slice.d/k8slab.conf", "[Slice]\nCPUWeight=20\n", "0644"});
  if (cluster.kubernetes.vip) {
    files.push_back(script("join-control-plane", embedded::join_control_plane_sh));
    files.push_back(script("remove-etcd-member", embedded::remove_etcd_member_sh));
    std::ranges::move(vip_files(cluster, node, tuning), std::back_inserter(files));
  }
  return files;
}

}  // namespace

std::string node_script(const std::string& name) {
  return "/usr/local/lib/k8slab/" + name;
}

Strings own_kubelet_command(Version release, const std::string& payload) {
  return {"bash", "-c", std::string(embedded::own_kubelet_sh), "own-kubelet", payload, kubelet_name(release.str())};
}

Strings prepare_command(const Node& node) {
  Strings command = node.kubelet ? own_kubelet_command(*node.kubelet, payload_disk) : Strings();
  command.insert(command.begin(), node_script("prepare-node"));
  return command;
}

RoleSetup baking_setup(const Cluster& cluster, const Tuning& tuning) {
  RoleSetup setup = first_boot_setup();
  setup.append({installer_files(cluster, tuning), {{"bash", "/run/k8slab-bake"}}});
  // With the second, install-payload takes the machine for a control plane, which gets every image.
  setup.files.insert(setup.files.end(),
                     {{"/run/k8slab-bake", family_functions() + std::string(embedded::bake_image_sh), "0644"},
                      {"/etc/k8slab/init.yaml", "", "0600"}});
  return setup;
}

RoleSetup role_setup(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials,
                     const Tuning& tuning) {
  RoleSetup setup;
  if (node.in_kubernetes()) setup = {member_files(cluster, node, credentials, tuning), {prepare_command(node)}};
  setup.append(first_boot_settings(cluster, credentials.admin.ca));
  if (node.wants_kubectl) {
    setup.files.push_back(script("install-payload", embedded::install_payload_sh));
    setup.commands.push_back({node_script("install-payload"), payload_disk, "kubectl"});
  }
  if (node.is_control_plane() || node.wants_kubectl) {
    const CopiedFile& kubeconfig = setup.files.emplace_back(users_kubeconfig(cluster, credentials));
    setup.commands.push_back({"chown", kubeconfig.owner, Path(kubeconfig.path).parent_path()});
  }
  return setup;
}

}  // namespace k8slab
