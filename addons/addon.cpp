#include "addons/addon.h"

#include <fmt/format.h>

#include <set>

#include "addons/edits.h"
#include "addons/embedded.h"
#include "core/http.h"
#include "core/tasks.h"
#include "core/yaml.h"
#include "images/download.h"

namespace k8slab {
namespace {

const YamlNode& entry_of(const Addon& addon) {
  static const YamlNode entries = parse_yaml(embedded::addons_yaml, "addons.yaml");
  return entries.at(addon.name);
}

Source source_of(const Addon& addon, const Cluster& cluster) {
  if (addon.manifest) return *addon.manifest;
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

/// An image of the user's that the host cannot pull may be private, or built later; the nodes are left to it.
Strings fetch_images(const Addon& addon, const std::set<std::string>& references, Fetcher& fetcher) {
  Strings fetched(references.begin(), references.end());
  for_each_parallel(
      fetched,
      [&](std::string& reference) {
        try {
          fetcher.container_image(reference);
        } catch (const Error& error) {
          if (!addon.manifest) throw;
          fetcher.reporter().warn(
              fmt::format("{}: the nodes must pull {} themselves: {}", addon.name, reference, error.message));
          reference.clear();
        }
      },
      8);
  std::erase(fetched, "");
  return fetched;
}

void preload_images(const Addon& addon, Fetcher& fetcher, PreparedAddon& prepared) {
  std::set<std::string> references;
  for (Json* container : containers_in(prepared.objects)) {
    references.insert(scalar_text((*container)["image"]));
    // Left to the default, an image tagged latest would be pulled although the node has it.
    if (!addon.manifest || !container->contains("imagePullPolicy")) (*container)["imagePullPolicy"] = "IfNotPresent";
  }
  if (const auto* more = addon.manifest ? nullptr : entry_of(addon).find("images")) {
    for (const auto& image : more->items) references.insert(image.text);
  }
  prepared.images = fetch_images(addon, references, fetcher);
}

}  // namespace

bool is_installed_by_manifest(const Addon& cni, Distro distro) {
  return cni.manifest || (cni.name != "none" && cni.name != traits_of(distro).own_cni);
}

std::string addon_signature(const Addon& addon, const Cluster& cluster) {
  const Source source = source_of(addon, cluster);
  Strings parts{source.is_url() ? source.location : hash_file(source.location), source.sha256};
  for (const auto& range : addon.addresses) parts.insert(parts.end(), {range.first.str(), range.last.str()});
  if (!addon.addresses.empty() && !cluster.has_workers()) parts.emplace_back("on control planes");
  return sha256(join(parts, "\n"));
}

PreparedAddon prepare_addon(const Addon& addon, const Cluster& cluster, Fetcher& fetcher) {
  const Source source = source_of(addon, cluster);
  const std::string content = read_file(fetcher.file(source).path);
  PreparedAddon prepared{.is_installer = !addon.manifest && addon.name == "cilium"};
  prepared.objects = prepared.is_installer ? cilium_installer(cluster, content, entry_of(addon).at("helm").text)
                                           : parse_manifest(content, printable_url(source.location));
  if (!addon.manifest) edit_manifest(addon, cluster, prepared.objects);
  if (cluster.traits().takes_payload) preload_images(addon, fetcher, prepared);
  return prepared;
}

}  // namespace k8slab
