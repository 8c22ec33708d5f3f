#include "lifecycle/down.h"

#include <fmt/core.h>

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int down_command(const Options& options, Reporter& reporter) {
  const Target target = select_cluster(options);
  const Removed removed = down(target, reporter);
  if (options.json) {
    print_json({{"name", target.name},
                {"domains", removed.domains},
                {"networks", removed.networks},
                {"volumes", removed.volumes}});
  } else if (removed.domains.empty() && removed.networks.empty()) {
    print(fmt::format("{} has nothing of a cluster named {}", target.hosts.front().uri, target.name));
  } else {
    print(fmt::format("removed {}: {}, {} and {}", target.name, counted(removed.domains.size(), "machine"),
                      counted(removed.volumes.size(), "volume"), counted(removed.networks.size(), "network")));
  }
  return 0;
}

}  // namespace k8slab
