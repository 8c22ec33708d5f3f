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

Source program_source(const Cluster& cluster, const std::string& program) {
  const auto* on_host = catalogue().at("hostPrograms").find(program);
  const auto& entry = on_host != nullptr ? *on_host : catalogue().at("programs").at(program);
  const auto& version = cluster.versions.at(entry.find("version") != nullptr ? program : "kubernetes");
  return {replace_all(entry.at("url").text, "{version}", version), entry.at("checksums").text};
}

std::string kubelet_name(const std::string& release) {
  return "kubelet-" + release;
}

Source kubelet_source(Version version) {
  return program_source({.versions = {{"kubernetes", version.str()}}}, "kubelet");
}

}  // namespace k8slab
