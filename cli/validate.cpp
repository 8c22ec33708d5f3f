#include <fmt/format.h>

#include <algorithm>

#include "addons/addon.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

int validate_command(const ClusterArguments& arguments, Reporter& reporter) {
  const ClusterFile file = select_file(arguments);
  const Cluster cluster = resolve(file);
  check_addon_files(cluster.kubernetes.cni, cluster);
  for (const auto& addon : cluster.addons) check_addon_files(addon, cluster);
  for (const auto& warning : cluster.warnings) reporter.warn(warning);
  if (arguments.json) {
    print_json(describe(cluster));
    return 0;
  }
  print(fmt::format("{} is valid: the cluster {}, {}\n", file.path.string(), cluster.name,
                    software_of(describe(cluster))));
  print_nodes(describe(cluster));
  if (std::ranges::any_of(cluster.networks, &Network::subnet_is_open))
    print("\nWith no cidr in the file, `up` may choose other addresses to suit the host.");
  return 0;
}

}  // namespace

void add_validate_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("validate", "Check a cluster file, and show the nodes that it resolves to", validate_command);
  take_file(command, arguments);
}

}  // namespace k8slab
