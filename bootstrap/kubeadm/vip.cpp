#include "bootstrap/kubeadm/vip.h"

#include <fmt/format.h>

#include "bootstrap/embedded.h"
#include "bootstrap/kubeadm/role_setup.h"
#include "cluster/catalogue.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

CopiedFile static_pod(const Cluster& cluster, Json container, const std::string& mounted_file, Json spec) {
  const auto& name = cluster.kubernetes.vip_holder;
  container.update(
      {{"name", name},
       {"image", vip_image(cluster)},
       {"imagePullPolicy", "IfNotPresent"},
       {"securityContext", {{"capabilities", {{"add", Strings{"NET_ADMIN", "NET_BROADCAST", "NET_RAW"}}}}}},
       {"volumeMounts", Json::array({{{"name", "config"}, {"mountPath", mounted_file}, {"readOnly", true}}})}});
  spec.update(
      {{"hostNetwork", true},
       {"priorityClassName", "system-node-critical"},
       {"containers", Json::array({container})},
       {"volumes", Json::array({{{"name", "config"}, {"hostPath", {{"path", mounted_file}, {"type", "File"}}}}})}});
  const Json pod{{"apiVersion", "v1"},
                 {"kind", "Pod"},
                 {"metadata", {{"name", name}, {"namespace", "kube-system"}}},
                 {"spec", spec}};
  return {"/etc/k8slab/vip.yaml", to_yaml(pod), "0600"};
}

std::vector<CopiedFile> keepalived_files(const Cluster& cluster, const Node& node, const Tuning& tuning) {
  const Ip vip = *cluster.kubernetes.vip;
  // Clusters that share a network have different VIPs, and so different routers.
  const StringMap settings{{"@VIP@", vip.str()},
                           {"@ROUTER_ID@", std::to_string(static_cast<int>(vip.value % 255) + 1)},
                           {"@CHECK_SECONDS@", std::to_string(tuning.lease_factor * 3)},
                           {"@ADVERT_SECONDS@", std::to_string(tuning.lease_factor)}};
  CopiedFile config{"/etc/k8slab/keepalived.conf", std::string(embedded::keepalived_conf), "0644"};
  for (const auto& [placeholder, value] : settings) config.content = replace_all(config.content, placeholder, value);
  const Json container{
      {"command", Strings{"keepalived", "--dont-fork", "--log-console", "--vrrp", "--use-file", config.path}}};
  const std::string script = node_script("name-vip-interface");
  return {config,
          static_pod(cluster, container, config.path, Json::object()),
          {script, std::string(embedded::name_vip_interface_sh), "0755"},
          {"/etc/systemd/system/kubelet.service.d/k8slab-vip.conf",
           fmt::format("[Service]\nExecStartPre={} {}\n", script, node.address().str()), "0644"}};
}

/// kube-vip takes the interface of the default route, which is on the first network.
CopiedFile kube_vip_pod(const Cluster& cluster, const Tuning& tuning) {
  const auto seconds = [&](int by_default) { return std::to_string(by_default * tuning.lease_factor); };
  const StringMap settings{{"address", cluster.kubernetes.vip->str()},
                           {"port", std::to_string(api_port)},
                           {"vip_subnet", "32"},
                           {"vip_arp", "true"},
                           {"cp_enable", "true"},
                           {"cp_namespace", "kube-system"},
                           {"vip_leaderelection", "true"},
                           {"vip_leasename", "plndr-cp-lock"},
                           {"vip_leaseduration", seconds(15)},
                           {"vip_renewdeadline", seconds(10)},
                           {"vip_retryperiod", seconds(2)}};
  Json variables =
      Json::array({{{"name", "vip_nodename"}, {"valueFrom", {{"fieldRef", {{"fieldPath", "spec.nodeName"}}}}}}});
  for (const auto& [name, value] : settings) variables.push_back({{"name", name}, {"value", value}});
  return static_pod(cluster, {{"args", Strings{"manager"}}, {"env", variables}}, "/etc/kubernetes/admin.conf",
                    {{"hostAliases", Json::array({{{"ip", "127.0.0.1"}, {"hostnames", Strings{"kubernetes"}}}})}});
}

}  // namespace

std::string vip_image(const Cluster& cluster) {
  return catalogue().at("containerImages").at(cluster.kubernetes.vip_holder).text;
}

std::vector<CopiedFile> vip_files(const Cluster& cluster, const Node& node, const Tuning& tuning) {
  return cluster.kubernetes.vip_holder == "kube-vip" ? std::vector{kube_vip_pod(cluster, tuning)}
                                                     : keepalived_files(cluster, node, tuning);
}

}  // namespace k8slab
