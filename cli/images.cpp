#include <fmt/format.h>

#include "caching/entries.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/pulling.h"
#include "core/folders.h"
#include "images/release_tags.h"
#include "removal/node_images.h"
#include "up/pull.h"

namespace k8slab {
namespace {

struct PruneArguments : CommonArguments {
  bool dry_run = false;
  bool all = false;
};

struct BundleSaveArguments : PullArguments {
  std::string output;
};

struct BundleLoadArguments : CommonArguments {
  std::string bundle;
};

Pulled pull(const PullArguments& arguments, const Cluster& cluster, const Cache& cache, Reporter& reporter) {
  Fetcher fetcher(cache, cluster, arch_of(arguments), reporter);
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

Json to_json(const std::vector<CacheEntry>& entries) {
  Json list = Json::array();
  for (const auto& it : entries) {
    list.push_back({{"name", it.name},
                    {"pool", it.pool},
                    {"cluster", it.cluster},
                    {"kubernetes", it.kubernetes},
                    {"saved", it.saved},
                    {"used", it.used},
                    {"bytes", it.bytes}});
  }
  return list;
}

std::string cluster_in(const CacheEntry& entry) {
  return entry.cluster.empty() ? "(unfinished)" : entry.cluster;
}

std::string table_of(const std::vector<CacheEntry>& entries) {
  std::vector<Strings> rows{{"SIZE", "CACHED CLUSTER", "KUBERNETES", "POOL", "SAVED", "USED"}};
  for (const auto& it : entries)
    rows.push_back({format_size(it.bytes), cluster_in(it), it.kubernetes, it.pool, it.saved, it.used});
  return entries.empty() ? "" : table(rows) + "\n\n";
}

/// The cache is worth managing on a workstation that has no libvirt.
std::optional<Hypervisor> try_hypervisor(const CommonArguments& arguments, Reporter& reporter) {
  try {
    return std::optional<Hypervisor>(std::in_place, default_host(arguments.uri));
  } catch (const Error& error) {
    if (!arguments.uri.empty()) throw;
    reporter.warn("the volumes are left out: " + error.message);
    return std::nullopt;
  }
}

int images_list_command(const CommonArguments& arguments, Reporter& reporter) {
  const Cache cache(cache_folder());
  const auto hypervisor = try_hypervisor(arguments, reporter);
  const auto volumes = hypervisor ? list_shared_volumes(*hypervisor) : std::vector<SharedVolume>();
  std::vector<Strings> downloads{{"SIZE", "DOWNLOAD"}};
  for (const auto& download : cache.downloads())
    downloads.push_back({format_size(cache.size_of(download)), download.name});
  std::vector<Strings> rows{{"SIZE", "VOLUME", "POOL", "BACKS"}};
  for (const auto& volume : volumes)
    rows.push_back({format_size(volume.bytes), volume.name, volume.pool, counted(volume.users.size(), "disk")});
  const auto entries = hypervisor ? list_entries(hypervisor->host) : std::vector<CacheEntry>();
  const Bytes total = cache.usage(true).bytes;
  print_result(arguments.json,
               {{"downloads", to_json(cache, cache.downloads())},
                {"cacheBytes", total},
                {"volumes", to_json(volumes)},
                {"clusters", to_json(entries)}},
               fmt::format("{}\n\n{}\n\n{}The cache in {} takes {}.", table(downloads), table(rows), table_of(entries),
                           cache_folder().string(), format_size(total)));
  return 0;
}

int images_pull_command(const PullArguments& arguments, Reporter& reporter) {
  const Cluster cluster = with_its_own_tags(resolve(select_file_or_default(arguments, reporter)), reporter);
  const Cache cache(cache_folder());
  const Pulled pulled = pull(arguments, cluster, cache, reporter);
  print_result(arguments.json,
               {{"downloads", to_json(cache, pulled.bundle.downloads)},
                {"image", pulled.image.path},
                {"payload", pulled.payload ? Json(*pulled.payload) : Json()}},
               fmt::format("the cache has all that {} needs: {}", cluster.name,
                           counted(pulled.bundle.downloads.size(), "download")));
  return 0;
}

int images_prune_command(const PruneArguments& arguments, Reporter& reporter) {
  const auto hypervisor = try_hypervisor(arguments, reporter);
  const auto every = [](const CacheEntry&) { return true; };
  const auto entries =
      hypervisor ? remove_entries(hypervisor->host, every, arguments.dry_run) : std::vector<CacheEntry>();
  const auto volumes =
      hypervisor ? prune_shared_volumes(*hypervisor, arguments.dry_run, reporter) : std::vector<SharedVolume>();
  const Cache cache(cache_folder());
  const Usage files = cache.usage(arguments.all);
  if (!arguments.dry_run)
    cache.prune(arguments.all, [&] { reporter.note("waiting for another k8slab to finish with the cache"); });
  const char* verb = arguments.dry_run ? "would remove" : "removed";
  std::string text;
  for (const auto& it : entries)
    text += fmt::format("{} the cached cluster {} ({})\n", verb, cluster_in(it), format_size(it.bytes));
  for (const auto& volume : volumes) text += fmt::format("{} {} ({})\n", verb, volume.name, format_size(volume.bytes));
  print_result(
      arguments.json,
      {{"volumes", to_json(volumes)},
       {"clusters", to_json(entries)},
       {"cacheBytes", files.bytes},
       {"dryRun", arguments.dry_run}},
      text + fmt::format("{} {} of the cache ({})", verb, counted(files.files, "file"), format_size(files.bytes)));
  return 0;
}

int bundle_save_command(const BundleSaveArguments& arguments, Reporter& reporter) {
  const Cluster cluster = with_its_own_tags(resolve(select_file_or_default(arguments, reporter)), reporter);
  const Path file = arguments.output.empty() ? cluster.name + ".bundle" : arguments.output;
  expect_output(file, Output::bundle);
  const Cache cache(cache_folder());
  const Bundle bundle = pull(arguments, cluster, cache, reporter).bundle;
  run_step(reporter, file, "pack", [&] { save_bundle(cache, bundle, file); });
  if (!cluster.takes_payload())
    reporter.warn(
        "before Talos 1.13, nodes pull their own images, which no bundle holds; raise talos.version, or name a "
        "registry under `mirrors`");
  print_result(arguments.json, {{"file", file}, {"arch", bundle.arch}, {"downloads", to_json(cache, bundle.downloads)}},
               fmt::format("wrote {0} ({1}); on the other machine, run `k8slab bundle load {0}`",
                           shell_quote(file.string()), format_size(allocated_size(file))));
  return 0;
}

int bundle_load_command(const BundleLoadArguments& arguments, Reporter& reporter) {
  const Cache cache(cache_folder());
  Bundle bundle;
  run_step(reporter, "bundle", "load", [&] { bundle = load_bundle(cache, arguments.bundle); });
  print_result(arguments.json, {{"arch", bundle.arch}, {"downloads", to_json(cache, bundle.downloads)}},
               fmt::format("the cache now has the bundle's {} for {}", counted(bundle.downloads.size(), "download"),
                           bundle.arch));
  return 0;
}

void take_what_to_pull(const Command& command, PullArguments& arguments) {
  take_arch(command, arguments);
  take_file(command, arguments);
  take_locked(command, arguments);
}

void add_images_pull(CommandLine& line) {
  auto [command, arguments] = line.add("images pull", "Fetch all that a cluster file needs", images_pull_command);
  take_what_to_pull(command, arguments);
}

void add_images_prune(CommandLine& line) {
  auto [command, arguments] = line.add(
      "images prune", "Remove cached clusters, the volumes that back no disk, and files that can be made again",
      images_prune_command);
  command.flag("--dry-run", arguments.dry_run, "Show what would be removed, and remove nothing");
  command.flag("--all", arguments.all, "Also remove the downloads");
}

void add_bundle_save(CommandLine& line) {
  auto [command, arguments] =
      line.add("bundle save", "Pack all that a cluster file needs", bundle_save_command, "cluster.yaml -o lab.bundle");
  take_what_to_pull(command, arguments);
  command.option("-o,--output", "FILE", arguments.output, "The bundle; NAME.bundle by default");
}

void add_bundle_load(CommandLine& line) {
  auto [command, arguments] =
      line.add("bundle load", "Fill the cache from a bundle", bundle_load_command, "lab.bundle");
  command.existing_file("BUNDLE", arguments.bundle, "What `bundle save` wrote");
}

}  // namespace

void add_images_commands(CommandLine& line) {
  line.group("images", "Manage the download cache and the node images");
  line.add("images list", "List the downloads, the node images with their users, and the cached clusters",
           images_list_command);
  add_images_pull(line);
  add_images_prune(line);
}

void add_bundle_commands(CommandLine& line) {
  line.group("bundle", "Carry downloads to a machine with no internet");
  add_bundle_save(line);
  add_bundle_load(line);
}

}  // namespace k8slab
