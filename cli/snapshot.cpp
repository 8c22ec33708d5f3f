#include <fmt/format.h>

#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "clones/travel.h"
#include "snapshots/delete.h"
#include "snapshots/save.h"

namespace k8slab {
namespace {

int change_snapshot(const Options& options, const std::string& done,
                    const std::function<void(const Target&, const std::string&)>& change) {
  const auto start = Clock::now();
  const std::string name = snapshot_name(options.snapshot);
  const Target target = select_cluster(options);
  change(target, name);
  print_result(options.json, {{"name", target.name}, {"snapshot", name}, {"seconds", seconds(since(start))}},
               fmt::format("{} the snapshot {} of {} in {}", done, name, target.name, format_duration(since(start))));
  return 0;
}

}  // namespace

int snapshot_save_command(const Options& options, Reporter& reporter) {
  return change_snapshot(options, "saved",
                         [&](const auto& target, const auto& name) { save_snapshot(target, name, reporter); });
}

int snapshot_restore_command(const Options& options, Reporter& reporter) {
  return change_snapshot(options, "restored", [&](const auto& target, const auto& name) {
    restore_snapshot(target, name, options.timeout, ask_unless_told(options), reporter);
  });
}

int snapshot_delete_command(const Options& options, Reporter& reporter) {
  return change_snapshot(options, "deleted",
                         [&](const auto& target, const auto& name) { delete_snapshot(target, name, reporter); });
}

int snapshot_export_command(const Options& options, Reporter& reporter) {
  const auto start = Clock::now();
  const std::string name = snapshot_name(options.snapshot);
  const Target target = select_cluster(options);
  const Path file = options.output.empty() ? name + ".k8slab" : options.output;
  export_snapshot(target, name, file, reporter);
  const Bytes size = std::filesystem::is_regular_file(file) ? std::filesystem::file_size(file) : 0;
  print_result(
      options.json,
      {{"name", target.name}, {"snapshot", name}, {"file", file}, {"bytes", size}, {"seconds", seconds(since(start))}},
      fmt::format("exported {}/{} to {}: {} in {}\nIt holds the cluster's keys, so keep it as you would those.",
                  target.name, name, file.string(), format_size(size), format_duration(since(start))));
  return 0;
}

int snapshot_import_command(const Options& options, Reporter& reporter) {
  const auto start = Clock::now();
  Host host = default_host(options.uri);
  if (!options.pool.empty()) host.pool = options.pool;
  const auto [cluster, name, was_there] = import_snapshot(host, options.archive, lower(options.name), reporter);
  print_result(options.json, {{"name", cluster}, {"snapshot", name}, {"seconds", seconds(since(start))}},
               fmt::format("{0}/{1} {2}\nTo clone it: k8slab up --from {0}/{1} --name NAME", cluster, name,
                           was_there ? "is here already" : "was imported in " + format_duration(since(start))));
  return 0;
}

int snapshot_list_command(const Options& options, Reporter& reporter) {
  const Target target = select_cluster(options);
  Hypervisors hypervisors = connect_to(target.hosts);
  const SnapshotStore store(hypervisors, ClusterFolder(target.name));
  Json list = Json::array();
  std::vector<Strings> rows{{"SNAPSHOT", "SAVED", "NODES", "SIZE", "STATE"}};
  for (const auto& name : store.names()) {
    Snapshot snapshot;
    std::string state = "saved";
    try {
      snapshot = store.read(name);
    } catch (const Error& error) {
      state = store.is_finished(name) ? "unreadable" : "unfinished";
      reporter.warn(error.message + "; `k8slab snapshot delete " + name + " " + target.name + "` removes it");
    }
    const Bytes size = store.size_of(name);
    list.push_back({{"name", name},
                    {"saved", snapshot.saved},
                    {"nodes", snapshot.machines.size()},
                    {"bytes", size},
                    {"state", state}});
    rows.push_back({name, snapshot.saved, std::to_string(snapshot.machines.size()), format_size(size), state});
  }
  print_result(options.json, list,
               list.empty() ? target.name + " has no snapshots; `k8slab snapshot save NAME` makes one" : table(rows));
  return 0;
}

}  // namespace k8slab
