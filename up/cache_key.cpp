#include "up/cache_key.h"

#include "addons/addon.h"
#include "addons/images.h"
#include "caching/slot.h"
#include "core/digest.h"
#include "core/folders.h"
#include "core/tasks.h"
#include "images/download.h"
#include "plan/cache_point.h"
#include "plan/noted_settings.h"
#include "up/render.h"

namespace k8slab {
namespace {

std::vector<Addon> cached_addons(const Cluster& cluster) {
  std::vector<Addon> addons = cluster.addons;
  addons.resize(cache_point_of(cluster).addons);
  if (is_installed_by_manifest(cluster.kubernetes.cni, cluster.distro)) addons.push_back(cluster.kubernetes.cni);
  return addons;
}

/// Each has its name for a value.
Secrets stand_in_secrets(const Cluster& cluster) {
  // Talos's would take a second to make.
  Secrets secrets{{{"sa.key", "-"}, {"sa.pub", "-"}}};
  make_bootstrapper(cluster, secrets, {});
  for (auto& [name, value] : secrets.values) value = "<" + name + ">";
  return secrets;
}

Json content_of_downloads(const Cluster& cluster, Fetcher& fetcher) {
  Secrets secrets = stand_in_secrets(cluster);
  PayloadParts parts = make_bootstrapper(cluster, secrets, {})->payload_parts();
  parts.files.push_back(cluster.image);
  const std::vector<Addon> addons = cached_addons(cluster);
  std::vector<std::function<Json()>> readers;
  for (const auto& file : parts.files) readers.emplace_back([&, it = &file] { return fetcher.digest_of(*it); });
  for (const auto& image : parts.images)
    readers.emplace_back([&, it = &image] { return fetcher.digest_of_image(*it); });
  for (const auto& addon : addons) {
    readers.emplace_back([&, it = &addon] {
      // A chart may render something else each time, such as a password, so it counts by its archive.
      PreparedAddon rendered = render_addon(*it, cluster, fetcher);
      return Json{rendered.chart ? hash_file(rendered.chart->archive) : sha256(Json(rendered.objects).dump()),
                  image_digests(*it, images_of(*it, rendered.objects), fetcher)};
    });
  }
  std::vector<Json> digests(readers.size());
  for_each_parallel(readers, [&](const auto& read) { digests[&read - readers.data()] = read(); });
  return digests;
}

}  // namespace

Json cache_recipe(Cluster cluster, const Offer& offer) {
  const bool defers = cache_point_of(cluster).defers_node_settings;
  Json recipe{{"image", {cluster.image.location, cluster.image.sha256}},
              {"versions", cluster.versions},
              {"settings", live_settings(cluster)},
              {"node settings", defers ? "" : node_settings_signature(cluster)},
              {"machine types", offer.machine_types},
              {"cpu", offer.platform.kvm ? offer.cpu_signature : ""}};
  for (const auto& addon : cached_addons(cluster)) recipe["add-ons"][addon.key()] = addon_signature(addon, cluster);
  cluster.trust.logins.clear();
  Secrets secrets = stand_in_secrets(cluster);
  for (const auto& [name, text] : render(cluster, secrets, offer.platform, "id"))
    recipe["rendered"][name] = sha256(text);
  return recipe;
}

std::string own_name_of(ClusterFile file) {
  file.name.clear();
  try {
    return identify(file).name;
  } catch (const UsageError&) {
    return "";
  }
}

std::string cache_key(ClusterFile file, const Hypervisor& hypervisor, Reporter& reporter) {
  file.name = own_name_of(file).empty() ? "lab" : "";
  const Cluster cluster = resolve(file);
  const Offer offer = offer_of(hypervisor.connection, hypervisor.platform);
  Fetcher fetcher(Cache(cache_folder()), cluster, offer.platform.arch, reporter);
  Json recipe;
  Json downloads;
  std::string program;
  run_parallel({[&] { recipe = cache_recipe(cluster, offer); },
                [&] { downloads = content_of_downloads(cluster, fetcher); },
                // Its steps do more than they render.
                [&] { program = hash_file("/proc/self/exe"); }});
  return sha256(Json{recipe, downloads, program}.dump()).substr(0, cache_key_digits);
}

}  // namespace k8slab
