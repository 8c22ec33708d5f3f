#include "bootstrap/kubeadm/config.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/kubeadm/patches.h"
#include "bootstrap/membership.h"
#include "cluster/catalogue.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"

namespace k8slab {
namespace {

constexpr const char* patches_folder = "/etc/k8slab/patches";

Json document(const Cluster& cluster, const std::string& kind) {
  return {{"apiVersion", cluster.kubernetes.uses_v1beta3() ? "kubeadm.k8s.io/v1beta3" : "kubeadm.k8s.io/v1beta4"},
          {"kind", kind}};
}

Json arguments(const Cluster& cluster, const StringMap& values) {
  if (cluster.kubernetes.uses_v1beta3()) return values;
  Json list;
  for (const auto& [name, value] : values) list.push_back({{"name", name}, {"value", value}});
  return list;
}

Json node_document(const Cluster& cluster, const Node& node, const std::string& kind, const Tuning& tuning) {
  Strings addresses{node.address().str()};
  if (cluster.kubernetes.dual_stack()) addresses.push_back(node.interfaces.front().address6->str());
  // k8slab has warned about small nodes already, and no kubelet of these versions needs the conntrack program.
  Strings ignored{"NumCPU", "Mem", "FileExisting-conntrack", "FileExisting-socat"};
  if (cluster.kubernetes.vip) ignored.emplace_back("DirAvailable--etc-kubernetes-manifests");
  // It refuses a kernel that is old, or whose configuration it cannot find.
  if (node.kernel.is_own()) ignored.emplace_back("SystemVerification");
  if (!cluster.kubernetes.builds.empty()) ignored.emplace_back("KubeletVersion");

  Json config = document(cluster, kind);
  config["nodeRegistration"] = {{"name", node.name},
                                {"criSocket", runtime_socket(cluster)},
                                {"imagePullPolicy", "Never"},
                                {"ignorePreflightErrors", ignored},
                                {"kubeletExtraArgs", arguments(cluster, {{"node-ip", join(addresses, ",")}})},
                                {"taints", to_objects(taints_of(cluster, node))}};
  if (node.is_control_plane() && tuning.has_few_probes) config["patches"]["directory"] = patches_folder;
  if (cluster.kubernetes.uses_v1beta3()) return config;
  // kubeadm's own deadlines, in minutes.
  for (const auto& [name, minutes] :
       {std::pair("controlPlaneComponentHealthCheck", 4), std::pair("kubeletHealthCheck", 4),
        std::pair("kubernetesAPICall", 1), std::pair("etcdAPICall", 2), std::pair("tlsBootstrap", 5)})
    config["timeouts"][name] = fmt::format("{}m", minutes * tuning.deadline_factor);
  return config;
}

}  // namespace

Json cluster_configuration(const Cluster& cluster, const Tuning& tuning) {
  const auto& kubernetes = cluster.kubernetes;
  Json config = document(cluster, "ClusterConfiguration");
  config.update({{"clusterName", cluster.name},
                 {"kubernetesVersion", "v" + kubernetes.version.str()},
                 {"controlPlaneEndpoint", api_endpoint(cluster.api_address()).str()},
                 {"networking",
                  {{"podSubnet", join(texts_of(kubernetes.pod_subnets), ",")},
                   {"serviceSubnet", join(texts_of(kubernetes.service_subnets), ",")}}},
                 {"apiServer", {{"certSANs", Strings{"127.0.0.1", "localhost"}}}},
                 {"etcd", {{"local", {{"imageTag", cluster.versions.at("etcd")}}}}},
                 {"dns", {{"imageTag", cluster.versions.at("coredns")}}}});
  if (!cluster.kubernetes.uses_v1beta3()) config["encryptionAlgorithm"] = "ECDSA-P256";
  const auto pass = [&](const std::string& component, const StringMap& values) {
    if (!values.empty()) config[Json::json_pointer(component + "/extraArgs")] = arguments(cluster, values);
  };
  pass("/apiServer", component_flags(cluster, tuning, "kube-apiserver"));
  pass("/etcd/local", component_flags(cluster, tuning, "etcd"));
  for (const auto& [key, program] :
       StringMap{{"controllerManager", "kube-controller-manager"}, {"scheduler", "kube-scheduler"}}) {
    StringMap values = component_flags(cluster, tuning, program);
    if (tuning.has_cheap_certificates) {
      const std::string folder = values["cert-dir"] = "/etc/k8slab/serving/" + program;
      config[key]["extraVolumes"].push_back(
          {{"name", "serving"}, {"hostPath", folder}, {"mountPath", folder}, {"pathType", "DirectoryOrCreate"}});
    }
    pass("/" + key, values);
  }
  return patched(cluster, config);
}

std::string init_config(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials,
                        const Tuning& tuning) {
  Json init = node_document(cluster, node, "InitConfiguration", tuning);
  init["localAPIEndpoint"] = {{"advertiseAddress", node.address().str()}};
  init["bootstrapTokens"] = Json::array({{{"token", credentials.token}, {"ttl", "2h"}}});
  Json kubelet{{"apiVersion", "kubelet.config.k8s.io/v1beta1"},
               {"kind", "KubeletConfiguration"},
               {"cgroupDriver", "systemd"},
               {"failSwapOn", false}};
  Json proxy{{"apiVersion", "kubeproxy.config.k8s.io/v1alpha1"}, {"kind", "KubeProxyConfiguration"}};
  if (const auto& gates = cluster.kubernetes.feature_gates; !gates.empty())
    kubelet["featureGates"] = proxy["featureGates"] = gates;
  return to_yaml_documents({patched(cluster, init), cluster_configuration(cluster, tuning), patched(cluster, kubelet),
                            patched(cluster, proxy)});
}

std::string control_plane_settings(const Cluster& cluster, const Tuning& tuning) {
  // kubeadm's flag replaces the user's skipPhases, so they are added to it.
  const auto skipped = [&](const std::string& kind, Strings phases) {
    for (const auto& phase : patched(cluster, document(cluster, kind)).value("skipPhases", Json::array()))
      phases.push_back(scalar_text(phase));
    return shell_quote(join(phases, ","));
  };
  return fmt::format("skipped_in_init={}\nskipped_in_join={}\npatience={}\netcd_progress_interval={}\n",
                     skipped("InitConfiguration", {"kubelet-finalize"}),
                     skipped("JoinConfiguration", {"control-plane-prepare", "wait-control-plane"}),
                     240 * tuning.deadline_factor, tuning.has_quiet_etcd ? "2m" : "5s");
}

std::vector<CopiedFile> probe_patches() {
  std::vector<CopiedFile> patches;
  for (const char* name : {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}) {
    const Json container{{"name", name}, {"readinessProbe", nullptr}, {"livenessProbe", {{"periodSeconds", 60}}}};
    const Json patch{{"spec", {{"containers", Json::array({container})}}}};
    patches.push_back({fmt::format("{}/{}.json", patches_folder, name), patch.dump() + "\n", "0644"});
  }
  return patches;
}

std::string discovery_config(const Cluster& cluster, const KubeadmCredentials& credentials) {
  // kubeadm looks for the one cluster that has no name.
  Json config = make_kubeconfig("", cluster.api_url(), {.ca = credentials.admin.ca});
  for (const char* key : {"users", "contexts", "current-context"}) config.erase(key);
  return to_yaml(config);
}

std::string join_config(const Cluster& cluster, const Node& node, const KubeadmCredentials& credentials,
                        const Tuning& tuning) {
  Json config = node_document(cluster, node, "JoinConfiguration", tuning);
  // Discovery by token would wait for the controller manager to sign what the host already knows.
  config["discovery"] = {{"file", {{"kubeConfigPath", discovery_path}}}, {"tlsBootstrapToken", credentials.token}};
  if (node.is_control_plane()) config["controlPlane"]["localAPIEndpoint"]["advertiseAddress"] = node.address().str();
  return to_yaml(patched(cluster, config));
}

StringMap component_images(const Cluster& cluster) {
  const Json config = cluster_configuration(cluster);
  const auto setting = [&](const std::string& pointer, const std::string& fallback) {
    return text_at(config, pointer).empty() ? fallback : text_at(config, pointer);
  };
  const std::string upstream = "registry.k8s.io";
  const std::string registry = setting("/imageRepository", upstream);
  const std::string dns_registry =
      setting("/dns/imageRepository", registry == upstream ? upstream + "/coredns" : registry);
  StringMap images{
      {"pause", registry + "/pause:" + cluster.versions.at("pause")},
      {"etcd", setting("/etcd/local/imageRepository", registry) + "/etcd:" + text_at(config, "/etcd/local/imageTag")},
      {"coredns", dns_registry + "/coredns:" + text_at(config, "/dns/imageTag")}};
  for (const char* name : {"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"}) {
    images[name] = join({registry, "/", name, ":v", cluster.kubernetes.version.str()}, "");
  }
  return images;
}

}  // namespace k8slab
