#include <fmt/format.h>

#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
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

int snapshot_list_command(const Options& options, Reporter& reporter) {
  ExistingCluster cluster(select_cluster(options));
  const SnapshotStore store(cluster);
  Json list = Json::array();
  std::vector<Strings> rows{{"SNAPSHOT", "SAVED", "NODES", "SIZE", "STATE"}};
  for (const auto& name : store.names()) {
    Snapshot snapshot;
    std::string state = "saved";
    try {
      snapshot = store.read(name);
    } catch (const Error& error) {
      state = store.is_finished(name) ? "unreadable" : "unfinished";
      reporter.warn(error.message + "; `k8slab snapshot delete " + name + "` removes it");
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
               list.empty() ? cluster.folder.cluster() + " has no snapshots; `k8slab snapshot save NAME` makes one"
                            : table(rows));
  return 0;
}

}  // namespace k8slab
