#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "operations/snapshot_store.h"
#include "operations/snapshots.h"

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
    restore_snapshot(target, name, options.timeout, reporter);
  });
}

int snapshot_delete_command(const Options& options, Reporter& reporter) {
  return change_snapshot(options, "deleted",
                         [&](const auto& target, const auto& name) { delete_snapshot(target, name, reporter); });
}

int snapshot_list_command(const Options& options, Reporter& /*reporter*/) {
  Lab lab(select_cluster(options));
  const SnapshotStore store(lab);
  Json list = Json::array();
  std::vector<Strings> rows{{"SNAPSHOT", "SAVED", "NODES", "SIZE"}};
  for (const auto& name : store.names()) {
    const Snapshot snapshot = store.read(name);
    const Bytes size = store.size_of(name);
    list.push_back({{"name", name}, {"saved", snapshot.saved}, {"nodes", snapshot.machines.size()}, {"bytes", size}});
    rows.push_back({name, snapshot.saved, std::to_string(snapshot.machines.size()), format_size(size)});
  }
  print_result(
      options.json, list,
      list.empty() ? lab.folder.cluster() + " has no snapshots; `k8slab snapshot save NAME` makes one" : table(rows));
  return 0;
}

}  // namespace k8slab
