#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "core/folders.h"
#include "operations/node_images.h"
#include "up/pull.h"

namespace k8slab {
namespace {

Pulled pull(const Options& options, const Cluster& cluster, const Cache& cache, Reporter& reporter) {
  Fetcher fetcher(cache, cluster, options.arch.empty() ? local_platform().arch : lower(options.arch), reporter);
  return pull_everything(cluster, fetcher);
}

Json to_json(const Cache& cache, const std::vector<Download>& downloads) {
  Json list = Json::array();
  for (const auto& download : downloads)
    list.push_back({{"name", download.name}, {"sha256", download.sha256}, {"bytes", cache.size_of(download)}});
  return list;
}

Json to_json(const std::vector<SharedVolume>& volumes) {
  Json list = Json::array();
  for (const auto& volume : volumes)
    list.push_back({{"name", volume.name}, {"pool", volume.pool}, {"bytes", volume.bytes}, {"users", volume.users}});
  return list;
}

/// The cache is worth managing on a workstation that has no libvirt.
std::optional<Hypervisor> try_hypervisor(const Options& options, Reporter& reporter) {
  try {
    return std::optional<Hypervisor>(std::in_place, default_host(options.uri));
  } catch (const Error& error) {
    if (!options.uri.empty()) throw;
    reporter.warn("the volumes are left out: " + error.message);
    return std::nullopt;
  }
}

}  // namespace

int images_list_command(const Options& options, Reporter& reporter) {
  const Cache cache(cache_folder());
  const auto hypervisor = try_hypervisor(options, reporter);
  const auto volumes = hypervisor ? list_shared_volumes(*hypervisor) : std::vector<SharedVolume>();
  std::vector<Strings> downloads{{"SIZE", "DOWNLOAD"}};
  for (const auto& download : cache.downloads())
    downloads.push_back({format_size(cache.size_of(download)), download.name});
  std::vector<Strings> rows{{"SIZE", "VOLUME", "POOL", "BACKS"}};
  for (const auto& volume : volumes)
    rows.push_back({format_size(volume.bytes), volume.name, volume.pool, counted(volume.users.size(), "disk")});
  const Bytes total = cache.usage(true).bytes;
  print_result(options.json,
               {{"downloads", to_json(cache, cache.downloads())}, {"cacheBytes", total}, {"volumes", to_json(volumes)}},
               fmt::format("{}\n\n{}\n\nThe cache in {} takes {}.", table(downloads), table(rows),
                           cache_folder().string(), format_size(total)));
  return 0;
}

int images_pull_command(const Options& options, Reporter& reporter) {
  const Cluster cluster = resolve(select_file_or_default(options, reporter));
  const Cache cache(cache_folder());
  const Pulled pulled = pull(options, cluster, cache, reporter);
  print_result(options.json,
               {{"downloads", to_json(cache, pulled.bundle.downloads)},
                {"image", pulled.image.path},
                {"payload", pulled.payload ? Json(*pulled.payload) : Json()}},
               fmt::format("the cache has all that {} needs: {}", cluster.name,
                           counted(pulled.bundle.downloads.size(), "download")));
  return 0;
}

int images_prune_command(const Options& options, Reporter& reporter) {
  const auto hypervisor = try_hypervisor(options, reporter);
  const auto volumes =
      hypervisor ? prune_shared_volumes(*hypervisor, options.dry_run, reporter) : std::vector<SharedVolume>();
  const Cache cache(cache_folder());
  const Usage files = cache.usage(options.all);
  if (!options.dry_run)
    cache.prune(options.all, [&] { reporter.note("waiting for another k8slab to finish with the cache"); });
  const char* verb = options.dry_run ? "would remove" : "removed";
  std::string text;
  for (const auto& volume : volumes) text += fmt::format("{} {} ({})\n", verb, volume.name, format_size(volume.bytes));
  print_result(
      options.json, {{"volumes", to_json(volumes)}, {"cacheBytes", files.bytes}, {"dryRun", options.dry_run}},
      text + fmt::format("{} {} of the cache ({})", verb, counted(files.files, "file"), format_size(files.bytes)));
  return 0;
}

int bundle_save_command(const Options& options, Reporter& reporter) {
  const Cluster cluster = resolve(select_file_or_default(options, reporter));
  const Cache cache(cache_folder());
  const Bundle bundle = pull(options, cluster, cache, reporter).bundle;
  const Path file = options.output.empty() ? cluster.name + ".bundle" : options.output;
  run_step(reporter, file, "pack", [&] { save_bundle(cache, bundle, file); });
  if (!cluster.takes_payload())
    reporter.warn(
        "before Talos 1.13, nodes pull their own images, which no bundle holds; raise talos.version, or name a "
        "registry under `mirrors`");
  print_result(options.json, {{"file", file}, {"arch", bundle.arch}, {"downloads", to_json(cache, bundle.downloads)}},
               fmt::format("wrote {0} ({1}); on the other machine, run `k8slab bundle load {0}`",
                           shell_quote(file.string()), format_size(allocated_size(file))));
  return 0;
}

int bundle_load_command(const Options& options, Reporter& reporter) {
  const Cache cache(cache_folder());
  Bundle bundle;
  run_step(reporter, "bundle", "load", [&] { bundle = load_bundle(cache, options.archive); });
  print_result(options.json, {{"arch", bundle.arch}, {"downloads", to_json(cache, bundle.downloads)}},
               fmt::format("the cache now has the bundle's {} for {}", counted(bundle.downloads.size(), "download"),
                           bundle.arch));
  return 0;
}

}  // namespace k8slab
