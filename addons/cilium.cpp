#include "addons/edits.h"
#include "core/digest.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

Json cilium_values(const Cluster& cluster) {
  // Images go by tag, as they are preloaded; and the agent's own Envoy saves loading a third.
  Json values{{"image", {{"useDigest", false}}},
              {"operator", {{"replicas", 1}, {"image", {{"useDigest", false}}}}},
              {"envoy", {{"enabled", false}}},
              {"ipam", {{"mode", "kubernetes"}}},
              {"ipv6", {{"enabled", cluster.kubernetes.dual_stack()}}}};
  if (!cluster.traits().writable_folder.empty()) {
    values["cgroup"] = {{"autoMount", {{"enabled", false}}}, {"hostRoot", "/sys/fs/cgroup"}};
    values["securityContext"]["capabilities"] = {
        {"ciliumAgent", Strings{"CHOWN", "KILL", "NET_ADMIN", "NET_RAW", "IPC_LOCK", "SYS_ADMIN", "SYS_RESOURCE",
                                "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"}},
        {"cleanCiliumState", Strings{"NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"}}};
  }
  return values;
}

}  // namespace

Objects cilium_installer(const Cluster& cluster, const std::string& chart, const std::string& helm_image) {
  const std::string name = "k8slab-cilium-installer";
  const Json metadata{{"name", name}, {"namespace", "kube-system"}};
  Json container{{"name", "helm"},
                 {"image", helm_image},
                 {"command", Strings{"helm", "upgrade", "--install", "cilium", "/chart/cilium.tgz", "--namespace",
                                     "kube-system", "--values", "/chart/values.yaml"}},
                 {"volumeMounts", Json::array({{{"name", "chart"}, {"mountPath", "/chart"}}})}};
  // Until there is a CNI, only the host's network works, and the API's Service may not.
  set_variable(container, "KUBERNETES_SERVICE_HOST", cluster.api_address().str());
  set_variable(container, "KUBERNETES_SERVICE_PORT", std::to_string(api_port));
  const Json pod{{"serviceAccountName", name},
                 {"restartPolicy", "OnFailure"},
                 {"hostNetwork", true},
                 {"tolerations", Json::array({{{"operator", "Exists"}}})},
                 {"containers", Json::array({container})},
                 {"volumes", Json::array({{{"name", "chart"}, {"configMap", {{"name", name}}}}})}};

  Objects objects;
  objects.push_back({{"apiVersion", "v1"}, {"kind", "ServiceAccount"}, {"metadata", metadata}});
  objects.push_back(
      {{"apiVersion", "rbac.authorization.k8s.io/v1"},
       {"kind", "ClusterRoleBinding"},
       {"metadata", {{"name", name}}},
       {"roleRef", {{"apiGroup", "rbac.authorization.k8s.io"}, {"kind", "ClusterRole"}, {"name", "cluster-admin"}}},
       {"subjects", Json::array({{{"kind", "ServiceAccount"}, {"name", name}, {"namespace", "kube-system"}}})}});
  objects.push_back({{"apiVersion", "v1"},
                     {"kind", "ConfigMap"},
                     {"metadata", metadata},
                     {"data", {{"values.yaml", to_yaml(cilium_values(cluster))}}},
                     {"binaryData", {{"cilium.tgz", base64(chart)}}}});
  objects.push_back({{"apiVersion", "batch/v1"},
                     {"kind", "Job"},
                     {"metadata", metadata},
                     {"spec", {{"backoffLimit", 10}, {"template", {{"spec", pod}}}}}});
  return objects;
}

}  // namespace k8slab
