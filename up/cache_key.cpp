#include "up/cache_key.h"

#include "addons/addon.h"
#include "addons/images.h"
#include "caching/slot.h"
#include "core/digest.h"
#include "core/folders.h"
#include "core/log.h"
#include "core/tasks.h"
#include "images/release_tags.h"
#include "kernels/boot_files.h"
#include "plan/cache_point.h"
#include "plan/noted_settings.h"
#include "records/settings.h"
#include "up/render.h"

namespace k8slab {
namespace {

std::vector<Addon> cached_addons(const Cluster& cluster) {
  std::vector<Addon> addons = cluster.addons;
  addons.resize(cached_addon_count(cluster));
  if (is_installed_by_manifest(cluster.kubernetes.cni, cluster.distro)) addons.push_back(cluster.kubernetes.cni);
  return addons;
}

Json content_of_downloads(const Cluster& cluster, Secrets secrets, Fetcher& fetcher) {
  PayloadParts parts = make_bootstrapper(cluster, secrets, {})->payload_parts();
  for (const auto& [name, image] : cluster.images()) parts.files.push_back(image);
  for (const auto& node : cluster.nodes) {
    // The origin of a file on this machine has its digest.
    std::ranges::copy_if(node.kernel.packages, std::back_inserter(parts.files), &Source::is_url);
    for (const auto& image : container_images_of(node.kernel)) parts.images.insert(image);
  }
  const std::vector<Addon> addons = cached_addons(cluster);
  std::vector<std::function<Json()>> readers;
  for (const auto& file : parts.files) readers.emplace_back([&, it = &file] { return fetcher.digest_of(*it); });
  for (const auto& file : parts.optional_files) {
    readers.emplace_back([&, it = &file] {
      try {
        return fetcher.digest_of(*it);
      } catch (const Error& error) {
        log_debug(error.message);
        return std::string();
      }
    });
  }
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

Json cache_recipe(const Cluster& cluster, Secrets secrets, const Offer& offer) {
  const Cluster saved = cluster.without_logins();
  Json recipe{{"versions", cluster.versions},
              {"builds", build_settings(cluster)},
              {"notes", finished_notes(saved)},
              {"machine types", offer.machine_types},
              {"cpu", offer.platform.kvm ? offer.cpu_signature : ""}};
  for (const auto& [name, image] : cluster.images()) recipe["images"][name] = {image.location, image.sha256};
  for (const auto& addon : cached_addons(cluster)) recipe["add-ons"][addon.key()] = addon_signature(addon, cluster);
  for (const auto& [name, text] : render(saved, secrets, offer.platform, "id")) recipe["rendered"][name] = sha256(text);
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
  const Cluster cluster = with_its_own_tags(resolve(file), reporter);
  const Offer offer = offer_of(hypervisor.connection, hypervisor.platform);
  Fetcher fetcher(Cache(cache_folder()), cluster, offer.platform.arch, reporter);
  const Secrets secrets = stand_in_secrets(cluster);
  Json recipe;
  Json downloads;
  std::string program;
  run_parallel({[&] { recipe = cache_recipe(cluster, secrets, offer); },
                [&] { downloads = content_of_downloads(cluster, secrets, fetcher); },
                // Its steps do more than they render.
                [&] { program = hash_file("/proc/self/exe"); }});
  return sha256(Json{recipe, downloads, program}.dump()).substr(0, cache_key_digits);
}

}  // namespace k8slab
