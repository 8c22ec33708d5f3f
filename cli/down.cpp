#include "removal/down.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "snapshots/store.h"

namespace k8slab {
namespace {

struct DownArguments : ChangeArguments {
  bool keep_snapshots = false;
};

Strings snapshot_losses(Hypervisors& hypervisors, const std::string& cluster) {
  Strings losses;
  try {
    for (const auto& name : SnapshotStore(hypervisors, ClusterFolder(cluster)).names())
      losses.push_back(fmt::format("remove the snapshot {}/{}", cluster, name));
  } catch (const Error& error) {
    losses.push_back(fmt::format("remove any snapshots of {}, which cannot be listed: {}", cluster, error.message));
  }
  return losses;
}

/// Asks under the cluster's lock, since somebody's `up` may make the cluster while this waits for that.
Removed down_after_asking(const Selection& selection, const DownArguments& arguments, Reporter& reporter) {
  const std::string& name = selection.target.name;
  return down(selection.target, reporter, [&](Hypervisors& hypervisors) {
    if (arguments.yes || marks_of(hypervisors, name).empty()) return true;
    Strings losses;
    if (const auto doubt = doubt_about(selection, hypervisors))
      losses.push_back("remove " + name + ": it was " + *doubt);
    if (is_at_a_terminal()) std::ranges::move(snapshot_losses(hypervisors, name), std::back_inserter(losses));
    if (!losses.empty()) ask_unless_told(arguments)(losses);
    return true;
  });
}

int down_command(const DownArguments& arguments, Reporter& reporter) {
  const Selection selection = selection_of(arguments);
  const Target& target = selection.target;
  if (arguments.keep_snapshots) confirm_selection(selection, arguments);
  const Removed removed = arguments.keep_snapshots ? down_to_snapshots(target, reporter)
                                                   : down_after_asking(selection, arguments, reporter);
  if (arguments.json) {
    print_json({{"name", target.name},
                {"domains", removed.domains},
                {"networks", removed.networks},
                {"volumes", removed.volumes}});
  } else if (arguments.keep_snapshots) {
    print(target.name + " is down, and its snapshots are kept; `k8slab up --from NAME` brings one back");
  } else if (removed.domains.empty() && removed.networks.empty()) {
    print(fmt::format("{} has nothing of a cluster named {}", target.hosts.front().uri, target.name));
  } else {
    print(fmt::format("removed {}: {}, {} and {}", target.name, counted(removed.domains.size(), "machine"),
                      counted(removed.volumes.size(), "volume"), counted(removed.networks.size(), "network")));
  }
  return 0;
}

}  // namespace

void add_down_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("down", "Remove the cluster: machines, disks, networks, keys and merged contexts", down_command, "lab");
  take_cluster(command, arguments);
  take_yes(command, arguments);
  command.flag("--keep-snapshots", arguments.keep_snapshots,
               "Free the memory and the disks, but keep what `up --from` needs");
}

}  // namespace k8slab
