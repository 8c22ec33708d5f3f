#include "operations/down.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"

namespace k8slab {

int down_command(const Options& options, Reporter& reporter) {
  const Target target = select_cluster(options);
  const Removed removed = options.keep_snapshots ? down_to_snapshots(target, reporter)
                                                 : down_if_own(target, ask_unless_told(options), reporter);
  if (options.json) {
    print_json({{"name", target.name},
                {"domains", removed.domains},
                {"networks", removed.networks},
                {"volumes", removed.volumes}});
  } else if (options.keep_snapshots) {
    print(target.name + " is down, and its snapshots are kept; `k8slab up --from NAME` brings one back");
  } else if (removed.domains.empty() && removed.networks.empty()) {
    print(fmt::format("{} has nothing of a cluster named {}", target.hosts.front().uri, target.name));
  } else {
    print(fmt::format("removed {}: {}, {} and {}", target.name, counted(removed.domains.size(), "machine"),
                      counted(removed.volumes.size(), "volume"), counted(removed.networks.size(), "network")));
  }
  return 0;
}

}  // namespace k8slab
