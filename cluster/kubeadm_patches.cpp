#include <fmt/format.h>

#include <algorithm>

#include "cluster/embedded.h"
#include "cluster/sections.h"

namespace k8slab {
namespace {

const YamlNode& kubeadm_fields() {
  static const YamlNode fields = parse_yaml(embedded::kubeadm_fields_yaml, "kubeadm_fields.yaml");
  return fields;
}

/// Either form will do, since the one that the release takes is made from it.
void check_arguments(const Field& arguments, const Kubernetes& kubernetes) {
  if (arguments.is_map()) {
    for (const auto& [name, value] : arguments.entries()) value.text();
    return;
  }
  std::set<std::string> names;
  for (const auto& item : arguments.items()) {
    if (!item.is_map() || !arguments.is_list()) return item.fail("expected a map of flags, or a list of {name, value}");
    item.allow_keys({"name", "value"});
    item["value"].text();
    if (!names.insert(item.required("name").text()).second && kubernetes.uses_v1beta3())
      item.fail("Kubernetes 1.30's kubeadm takes each flag only once");
  }
}

/// kubeadm would only warn of an unknown field, in a log that nobody reads.
void check_fields(const Field& map, const YamlNode& known, const std::string& path, const Kubernetes& kubernetes) {
  Strings names;
  for (const auto& entry : known.items) names.push_back(entry.keys.empty() ? entry.text : entry.keys.front().text);
  const auto& foreign = kubeadm_fields().at(kubernetes.uses_v1beta3() ? "v1beta4" : "v1beta3").items;
  for (const auto& [key, value] : map.entries()) {
    if (path.empty() && (lower(key) == "kind" || lower(key) == "apiversion" || key == "metadata")) continue;
    const auto found = std::ranges::find(names, key);
    if (found == names.end()) {
      const auto meant = nearest(key, names);
      const std::string problem =
          fmt::format("\"{}\" is no field{}", key, meant ? "; did you mean \"" + *meant + "\"?" : " that k8slab knows");
      // A newer release may have more.
      meant || kubernetes.version < Version{1, 35, 0} ? value.fail(problem) : value.warn(problem);
    } else if (value && std::ranges::count(foreign, path + "/" + key, &YamlNode::text) > 0) {
      value.fail(kubernetes.uses_v1beta3()
                     ? "kubeadm has this from Kubernetes 1.31 on"
                     : "since Kubernetes 1.31, this is under `timeouts` of InitConfiguration and JoinConfiguration");
    } else if (key == "extraArgs" || key == "kubeletExtraArgs") {
      check_arguments(value, kubernetes);
    } else if (const auto& entry = known.items[found - names.begin()]; !entry.items.empty()) {
      for (const auto& item : value.items()) check_fields(item, entry.items.front(), path + "/" + key, kubernetes);
    }
  }
}

}  // namespace

std::vector<Json> read_kubeadm_patches(const Field& field, const Cluster& cluster) {
  std::vector<Json> patches;
  for (const auto& patch : field.documents()) {
    const std::string kind =
        patch.required("kind").choice({"InitConfiguration", "JoinConfiguration", "ClusterConfiguration",
                                       "KubeletConfiguration", "KubeProxyConfiguration"},
                                      "");
    if (!kind.empty()) check_fields(patch, kubeadm_fields().at(kind), "", cluster.kubernetes);
    patches.push_back(patch.tree());
    patches.back()["kind"] = kind;
    // kind's patches name their target in this way.
    patches.back().erase("metadata");
    check_kubeadm_patch(patch, patches.back(), cluster);
  }
  return patches;
}

}  // namespace k8slab
