#include "addons/addon.h"

#include <fmt/format.h>

#include "addons/chart_folder.h"
#include "addons/edits.h"
#include "addons/entries.h"
#include "addons/images.h"
#include "addons/kustomization.h"
#include "addons/own_registry.h"
#include "core/digest.h"
#include "images/download.h"
#include "images/host_programs.h"
#include "images/mirrors.h"

namespace k8slab {
namespace {

/// Those of its manifests, or the one of its chart.
std::vector<Source> sources_of(const Addon& addon, const Cluster& cluster) {
  if (const auto* manifests = addon.as<Manifests>()) return manifests->files;
  if (const auto* chart = addon.as<Chart>()) return {chart->source};
  if (addon.is_from_catalogue()) return {upstream_of(addon, cluster)};
  return {};
}

bool is_folder(const Source& source) {
  return !source.is_url() && std::filesystem::is_directory(source.location);
}

/// `digests` has each local file or folder of the add-on, by its path.
std::string signature_with(const StringMap& digests, const Addon& addon, const Cluster& cluster) {
  Strings parts;
  for (const auto& source : sources_of(addon, cluster))
    parts.insert(parts.end(), {source.is_url() ? source.location : digests.at(source.location), source.sha256});
  if (const auto* kustomization = addon.as<Kustomization>()) parts.push_back(digests.at(kustomization->folder));
  if (const auto* chart = addon.as<Chart>())
    parts.insert(parts.end(), {printable_url(chart->repository), chart->version});
  for (const auto& range : addon.addresses) parts.insert(parts.end(), {range.first.str(), range.last.str()});
  if (!addon.addresses.empty() && !cluster.has_workers()) parts.emplace_back("on control planes");
  if (addon.is_registry())
    parts.insert(parts.end(), {to_yaml_documents(registry_objects(cluster)), cluster.registry_endpoint().str()});
  for (const auto& values : addon.values) parts.push_back(to_yaml(values));
  parts.insert(parts.end(), addon.images.begin(), addon.images.end());
  if (!addon.waits) parts.emplace_back("no wait");
  return sha256(join(parts, "\n"));
}

/// A chart's archive in the cache, where no edit reaches it, and the digest of what it was made from.
Blob archive_of(const Chart& chart, const Helm& helm, Fetcher& fetcher) {
  if (is_folder(chart.source)) return package_chart_folder(chart.source.location, helm, fetcher);
  Blob archive = fetcher.chart(chart);
  if (chart.source.is_url()) return archive;
  const std::string content = read_file(archive.path);
  const std::string digest = sha256(content);
  return {fetcher.cache().derive("chart archive " + digest, [&](const Path& copy) { write_file(copy, content); }),
          digest};
}

void warn_of_needless_pulls(const Addon& addon, const Cluster& cluster, const Objects& objects, Reporter& reporter) {
  if (!cluster.networks.front().lacks_egress()) return;
  for (const auto& image : always_pulled(objects)) {
    if (is_in_own_registry(cluster, image) ||
        registry_mirrors_for_nodes(cluster.mirrors).contains(ImageReference::parse(image).registry))
      continue;
    reporter.warn(
        fmt::format("{}: its nodes will ask the registry for {}, which they may not reach; set its pull policy to "
                    "IfNotPresent in `values`",
                    addon.name, image));
  }
}

PreparedAddon prepare_chart(const Addon& addon, const Release& release, const Cluster& cluster, Fetcher& fetcher) {
  const Helm helm = fetch_helm(cluster, fetcher);
  const Chart wanted = addon.is_own() ? *addon.as<Chart>() : Chart{upstream_of(addon, cluster)};
  ChartWithValues chart{.values = addon.values};
  if (!addon.is_own()) chart.values.insert(chart.values.begin(), cilium_values(cluster));
  PreparedAddon prepared;
  run_step(fetcher.reporter(), addon.name, "render", [&] {
    const Blob archive = archive_of(wanted, helm, fetcher);
    chart.archive = archive.path;
    prepared.signature = signature_with({{wanted.source.location, archive.sha256}}, addon, cluster);
    prepared.objects = helm.render(release, chart, cluster.kubernetes.version, wanted.api_versions);
  });
  prepared.chart = chart;
  warn_of_needless_pulls(addon, cluster, prepared.objects, fetcher.reporter());
  return prepared;
}

PreparedAddon prepare_objects(const Addon& addon, const Cluster& cluster, Fetcher& fetcher) {
  PreparedAddon prepared;
  StringMap digests;
  if (const auto* kustomization = addon.as<Kustomization>()) {
    const Path kustomize = host_program("kustomize", cluster, fetcher);
    const Path& folder = kustomization->folder;
    run_step(fetcher.reporter(), addon.name, "build", [&] {
      // kustomize reads the files itself, so it builds again if one was edited meanwhile.
      do {
        digests[folder] = kustomization_digest(folder);
        prepared.objects = build_kustomization(kustomize, folder);
      } while (kustomization_digest(folder) != digests[folder]);
    });
  }
  for (const auto& source : sources_of(addon, cluster)) {
    const std::string text = read_file(fetcher.file(source).path);
    digests[source.location] = sha256(text);
    std::ranges::move(parse_manifest(text, printable_url(source.location), &prepared.origins),
                      std::back_inserter(prepared.objects));
  }
  prepared.signature = signature_with(digests, addon, cluster);
  if (addon.is_registry()) {
    prepared.objects = registry_objects(cluster);
  } else if (addon.is_from_catalogue()) {
    edit_manifest(addon, cluster, prepared.objects);
  }
  if (cluster.takes_payload()) prefer_loaded_images(addon, cluster, prepared.objects);
  return prepared;
}

}  // namespace

bool is_installed_by_manifest(const Addon& cni, Distro distro) {
  return cni.is_own() || (cni.name != "none" && cni.name != traits_of(distro).own_cni);
}

std::string addon_signature(const Addon& addon, const Cluster& cluster) {
  StringMap digests;
  for (const auto& source : sources_of(addon, cluster)) {
    if (source.is_url()) continue;
    digests[source.location] = is_folder(source) ? chart_folder_digest(source.location) : hash_file(source.location);
  }
  if (const auto* kustomization = addon.as<Kustomization>())
    digests[kustomization->folder] = kustomization_digest(kustomization->folder);
  return signature_with(digests, addon, cluster);
}

void check_addon_files(const Addon& addon, const Cluster& cluster) {
  if (!addon.is_own()) return;
  // This reads each kustomization.yaml and Chart.yaml.
  addon_signature(addon, cluster);
  const auto* manifests = addon.as<Manifests>();
  if (manifests == nullptr || manifests->given.is_url()) return;
  for (const auto& file : manifests->files) parse_manifest(read_file(file.location), file.location);
}

Helm fetch_helm(const Cluster& cluster, Fetcher& fetcher) {
  return Helm(host_program("helm", cluster, fetcher));
}

PreparedAddon render_addon(const Addon& addon, const Cluster& cluster, Fetcher& fetcher) {
  const auto release = addon.release();
  return release ? prepare_chart(addon, *release, cluster, fetcher) : prepare_objects(addon, cluster, fetcher);
}

PreparedAddon prepare_addon(const Addon& addon, const Cluster& cluster, Fetcher& fetcher) {
  PreparedAddon prepared = render_addon(addon, cluster, fetcher);
  Strings elsewhere;
  for (const auto& image : images_of(addon, prepared.objects))
    (is_in_own_registry(cluster, image) ? prepared.pushed_images : elsewhere).push_back(image);
  if (cluster.takes_payload()) prepared.images = fetch_images(addon, elsewhere, fetcher);
  return prepared;
}

}  // namespace k8slab
