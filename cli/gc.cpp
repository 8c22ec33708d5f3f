#include "removal/gc.h"

#include <fmt/format.h>

#include "caching/entries.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

struct GcArguments : CommonArguments {
  bool dry_run = false;
};

int gc_command(const GcArguments& arguments, Reporter& reporter) {
  std::vector<Garbage> garbage;
  std::set<std::string> uris;
  const auto targets = all_clusters(arguments);
  if (targets.empty() || !arguments.uri.empty()) uris.insert(choose_uri(arguments.uri));
  int code = 0;
  // One hypervisor that is away must not keep the others from being cleaned.
  const auto attempt = [&](const std::string& subject, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      reporter.warn(trim(subject + ": " + error.message + "\n" + error.hint));
      code = 1;
    }
  };
  GarbageCollector collector(arguments.dry_run, reporter);
  for (const auto& target : targets) {
    attempt(target.name, [&] {
      std::ranges::move(collector.collect_cluster(target), std::back_inserter(garbage));
      for (const auto& host : target.hosts) uris.insert(host.uri);
    });
  }
  for (const auto& uri : uris)
    attempt(uri, [&] {
      const auto is_unfinished = [](const CacheEntry& entry) { return entry.saved.empty(); };
      for (const auto& entry : remove_entries({"default", uri}, is_unfinished, arguments.dry_run))
        garbage.push_back({"snapshot", entry.name, "it was left half made in the cache"});
      std::ranges::move(collect_volumes(Hypervisor({"default", uri}), arguments.dry_run), std::back_inserter(garbage));
    });

  Json list = Json::array();
  Strings lines;
  for (const auto& [kind, name, reason] : garbage) {
    list.push_back({{"kind", kind}, {"name", name}, {"reason", reason}});
    lines.push_back(
        fmt::format("{} the {} {}: {}", arguments.dry_run ? "would remove" : "removed", kind, name, reason));
  }
  print_result(arguments.json, {{"removed", list}, {"dryRun", arguments.dry_run}},
               lines.empty() ? "there is nothing to remove" : join(lines, "\n"));
  return code;
}

}  // namespace

void add_gc_command(CommandLine& line) {
  auto [command, arguments] = line.add("gc", "Remove expired clusters, and what killed commands left", gc_command);
  command.flag("--dry-run", arguments.dry_run, "Show what would be removed, and remove nothing");
}

}  // namespace k8slab
