#include <fmt/format.h>

#include "cluster/catalogue.h"
#include "cluster/sections.h"
#include "core/error.h"
#include "core/folders.h"

namespace k8slab {
namespace {

/// An exact release is taken as it is. A minor, or none, means the locked release, else the running one, else the
/// catalogue's. With `takes_newer`, so is an exact one that came after the catalogue, or is not final.
Version read_release(const Field& field, const YamlNode& releases, const std::string& fallback, bool takes_newer,
                     const std::optional<Version>& locked, const std::optional<Version>& running = {}) {
  const std::string given = field.text(locked ? locked->str() : running ? running->str() : fallback);
  const auto exact = Version::parse(given);
  auto version = exact ? exact : Version::parse(given + ".0");
  const Version newest = *Version::parse(releases.keys.back().text + ".0");
  const auto* entry = version ? releases.find(version->minor_str()) : nullptr;
  const auto has_its_minor = [&](const std::optional<Version>& it) {
    return it && it->minor_str() == version->minor_str();
  };
  if (takes_newer && version && version->major == newest.major && version->minor > newest.minor) {
    if (!exact && !has_its_minor(locked) && !has_its_minor(running))
      field.fail(
          fmt::format("{0} came after this k8slab, so give its full version, such as {0}.0", version->minor_str()));
  } else if (entry == nullptr || (!takes_newer && version->stage != Version::Stage::final)) {
    field.fail(fmt::format("\"{}\" is not supported; expected a release from {} to {}, such as {}", given,
                           releases.keys.front().text, releases.keys.back().text, fallback));
    return newest;
  }
  if (!exact && entry != nullptr) version->patch = std::stoi(entry->at("patch").text);
  if (!exact && has_its_minor(running)) version = running;
  if (!locked || *version == *locked) return *version;
  if (!exact && has_its_minor(locked)) return *locked;
  field.fail(
      fmt::format("k8slab.lock pins {}; run `k8slab lock`, with the same --var, to pin {}", locked->str(), given));
  return *version;
}

std::optional<Version> locked_release(const StringMap& locked, const std::string& name) {
  return locked.contains(name) ? Version::parse(locked.at(name)) : std::nullopt;
}

void read_kubeadm_versions(const Field& root, const StringMap& locked, const Running& running, Cluster& cluster) {
  const auto& releases = catalogue().at("kubernetes");
  cluster.kubernetes.version =
      read_release(root["kubernetes"]["version"], releases, catalogue().at("defaultKubernetes").text, true,
                   locked_release(locked, "kubernetes"), running.kubernetes);
  cluster.versions = locked;
  const auto* known = releases.find(cluster.kubernetes.version.minor_str());
  const auto& tags = known != nullptr ? *known : releases.at(releases.keys.back().text);
  // A control plane that joins gets the tag that the cluster has stored, which only an upgrade changes.
  if (running.kubernetes == cluster.kubernetes.version)
    cluster.versions.emplace("etcd", running.etcd.empty() ? tags.at("formerEtcd").text : running.etcd);
  for (const char* image : {"etcd", "coredns", "pause"}) {
    if (cluster.versions.emplace(image, tags.at(image).text).second && known == nullptr)
      cluster.guessed_tags.insert(image);
  }
  if (runtime_follows_kubernetes(cluster))
    cluster.versions.emplace(cluster.runtime.name, tags.at(cluster.runtime.name).text);
  for (const auto& program : keys_of(catalogue().at("programs"))) {
    if (const auto* version = catalogue().at("programs").at(program).find("version")) {
      cluster.versions.emplace(program, version->text);
    }
  }
}

void read_talos_versions(const Field& root, const StringMap& locked, const Running& running, Cluster& cluster) {
  const auto& talos = catalogue().at("talos");
  const std::string& fallback = talos.at(root["image"] ? "defaultForOwnImage" : "default").text;
  cluster.talos_version = read_release(root["talos"]["version"], talos.at("releases"), fallback, false,
                                       locked_release(locked, "talos"), running.talos);
  cluster.versions["talos"] = cluster.talos_version.str();

  const auto& release = talos.at("releases").at(cluster.talos_version.minor_str());
  const Field field = root["kubernetes"]["version"];
  const auto& oldest = release.at("oldestKubernetes").text;
  const auto& newest = release.at("newestKubernetes").text;
  const auto exact = Version::parse(field.text());
  const auto asked = exact ? exact : Version::parse(field.text() + ".0");
  if (asked && (*asked < Version::parse(oldest + ".0") || *asked > Version::parse(newest + ".9999"))) {
    field.fail(fmt::format("Talos {} runs Kubernetes {} to {}, not {}; change kubernetes.version or talos.version",
                           cluster.talos_version.minor_str(), oldest, newest, asked->minor_str()));
    return;
  }
  if (exact && catalogue().at("kubernetes").find(exact->minor_str()) == nullptr) {
    // Older than kubeadm's part of the catalogue, but Talos needs nothing from there.
    cluster.kubernetes.version = *exact;
    return;
  }
  if (asked && catalogue().at("kubernetes").find(asked->minor_str()) == nullptr) {
    return field.fail(fmt::format("name an exact release of {0}, such as {0}.0", asked->minor_str()));
  }
  cluster.kubernetes.version = read_release(field, catalogue().at("kubernetes"), release.at("kubernetes").text, true,
                                            locked_release(locked, "kubernetes"), running.kubernetes);
}

bool is_outside_the_catalogue(const Field& image) {
  return image.is_map() || image.text().find_first_of("/~") != std::string::npos ||
         (image && std::filesystem::is_regular_file(image.path()));
}

/// Returns its name and its source.
std::pair<std::string, Source> read_named_image(const Field& field) {
  if (is_outside_the_catalogue(field)) {
    const Source source = read_url_or_path(field);
    return {source.location, source};
  }
  const auto& images = catalogue().at("images");
  const std::string name = field.choice(keys_of(images), catalogue().at("defaultImage").text);
  return {name, {images.at(name).at("url").text, images.at(name).at("checksums").text}};
}

void read_image(const Field& root, Cluster& cluster) {
  const Field field = root["image"];
  if (cluster.distro != Distro::talos || is_outside_the_catalogue(field)) {
    std::tie(cluster.image_name, cluster.image) = read_named_image(field);
    root["talos"].refuse_keys({"schematic", "extensions", "kernelArgs"}, "has no effect beside image; leave one out");
    return;
  }
  if (field) field.fail("the catalogue's images are for kubeadm; leave image out, or give a Talos image's URL or path");
  cluster.image_name = "talos-v" + cluster.talos_version.str();
  cluster.image = read_factory_image(root["talos"], cluster.talos_version);
}

/// Only the kubelet may lag: kubeadm and kube-proxy are those of the cluster.
std::optional<Version> read_kubelet(const Field& field, const Cluster& cluster) {
  constexpr int most_minors_behind = 3;
  const Version api = cluster.kubernetes.version;
  if (!field || field.text() == api.minor_str()) return std::nullopt;
  const auto locked = locked_release(cluster.versions, kubelet_name(replace_all(field.text(), "v", "")));
  const Version version = read_release(field, catalogue().at("kubernetes"), api.minor_str(), true, locked);
  if (version.minor > api.minor || version.minor < api.minor - most_minors_behind) {
    field.fail(fmt::format("a control plane of {} takes kubelets from 1.{} to {}, not {}", api.minor_str(),
                           api.minor - most_minors_behind, api.minor_str(), version.minor_str()));
  }
  return version == api ? std::nullopt : std::optional(version);
}

void read_mirror_map(const Field& map, StringMap& mirrors) {
  const auto without_slash = [](const std::string& url) { return url.substr(0, url.find_last_not_of('/') + 1); };
  for (const auto& [origin, field] : map.entries()) {
    if (!is_http_url(field.text())) field.fail("expected a URL that starts with http:// or https://");
    mirrors.emplace(without_slash(is_http_url(origin) ? with_lower_scheme(origin) : lower(origin)),
                    without_slash(with_lower_scheme(field.text())));
  }
}

void read_mirrors(const Field& root, Cluster& cluster) {
  read_mirror_map(root["mirrors"], cluster.mirrors);
  if (const auto path = environment("K8SLAB_MIRRORS")) {
    try {
      read_mirror_map(root.other_document(expand_home(*path)), cluster.mirrors);
    } catch (const Error& error) {
      throw UsageError("K8SLAB_MIRRORS: " + error.message, "It names a YAML file that maps URL prefixes to mirrors.");
    }
  }
}

}  // namespace

void read_group_software(const Field& group, const Cluster& cluster, Node& node) {
  node.image_name = cluster.image_name;
  node.image = cluster.image;
  group["kubernetes"].allow_keys({"version"});
  if (node.blank) return;
  if (cluster.distro == Distro::talos)
    return group.refuse_keys({"image", "kubernetes"}, "with Talos, all nodes have the cluster's");
  if (group["image"]) std::tie(node.image_name, node.image) = read_named_image(group["image"]);
  node.kubelet = read_kubelet(group["kubernetes"]["version"], cluster);
}

void read_software(const Field& root, const StringMap& locked, const Running& running, Cluster& cluster) {
  root["talos"].allow_keys({"version", "schematic", "extensions", "kernelArgs", "patches", "timeServers"});
  read_mirrors(root, cluster);
  read_node_programs(root, cluster);
  (cluster.distro == Distro::talos ? read_talos_versions : read_kubeadm_versions)(root, locked, running, cluster);
  cluster.versions["kubernetes"] = cluster.kubernetes.version.str();
  const auto& on_host = catalogue().at("hostPrograms");
  for (const auto& program : keys_of(on_host))
    cluster.versions[program] = locked.contains(program) ? locked.at(program) : on_host.at(program).at("version").text;
  for (const auto& server : root["talos"]["timeServers"].items()) cluster.time_servers.push_back(server.text());
  read_image(root, cluster);
}

}  // namespace k8slab
