#include "addons/entries.h"

#include "addons/embedded.h"

namespace k8slab {

const YamlNode& entry_of(const Addon& addon) {
  static const YamlNode entries = parse_yaml(embedded::addons_yaml, "addons.yaml");
  return entries.at(addon.name);
}

Source upstream_of(const Addon& addon, const Cluster& cluster) {
  const YamlNode& entry = entry_of(addon);
  Source source{.location = entry.at("url").text};
  if (const auto* digest = entry.find("sha256")) source.sha256 = digest->text;
  const auto* versions = entry.find("versions");
  for (std::size_t i = 0; versions != nullptr && i < versions->keys.size(); ++i) {
    if (Version::parse(versions->keys[i].text) > cluster.kubernetes.version) break;
    source.location = replace_all(entry.at("url").text, "{version}", versions->items[i].text);
  }
  return source;
}

}  // namespace k8slab
