#include "cluster/catalogue.h"

#include "cluster/embedded.h"

namespace k8slab {

const YamlNode& catalogue() {
  static const YamlNode parsed = parse_yaml(embedded::catalogue_yaml, "catalogue.yaml");
  return parsed;
}

Strings keys_of(const YamlNode& map) {
  Strings keys;
  for (const auto& key : map.keys) keys.push_back(key.text);
  return keys;
}

Strings texts_in(const YamlNode& list) {
  Strings texts;
  for (const auto& item : list.items) texts.push_back(item.text);
  return texts;
}

Source program_source(const Cluster& cluster, const std::string& program) {
  const auto* on_host = catalogue().at("hostPrograms").find(program);
  const auto& entry = on_host != nullptr ? *on_host : catalogue().at("programs").at(program);
  const auto& version = cluster.versions.at(cluster.versions.contains(program) ? program : "kubernetes");
  return {replace_all(entry.at("url").text, "{version}", version), entry.at("checksums").text};
}

bool is_optional_program(const Cluster& cluster, const std::string& program) {
  // Only the oldest kubeadm needs it, and a bundle or a mirror may lack it.
  return program == "crictl" && !cluster.kubernetes.uses_v1beta3();
}

Strings downloads_of_runtime(const Cluster& cluster) {
  return texts_in(catalogue().at("runtimes").at(cluster.runtime.name).at("programs"));
}

bool runtime_follows_kubernetes(const Cluster& cluster) {
  const auto& releases = catalogue().at("kubernetes");
  return releases.at(releases.keys.back().text).find(cluster.runtime.name) != nullptr;
}

std::string runtime_socket(const Cluster& cluster) {
  return catalogue().at("runtimes").at(cluster.runtime.name).at("socket").text;
}

std::string kubelet_name(const std::string& release) {
  return "kubelet-" + release;
}

Source kubelet_source(Version version) {
  return program_source({.versions = {{"kubernetes", version.str()}}}, "kubelet");
}

}  // namespace k8slab
