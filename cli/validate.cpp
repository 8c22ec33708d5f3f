#include <fmt/format.h>

#include <algorithm>

#include "addons/addon.h"
#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int validate_command(const Options& options, Reporter& reporter) {
  const ClusterFile file = select_file(options);
  const Cluster cluster = resolve(file);
  check_addon_files(cluster.kubernetes.cni, cluster);
  for (const auto& addon : cluster.addons) check_addon_files(addon, cluster);
  for (const auto& warning : cluster.warnings) reporter.warn(warning);
  if (options.json) {
    print_json(describe(cluster));
    return 0;
  }
  print(fmt::format("{} is valid: the cluster {}, Kubernetes {} on {}\n", file.path.string(), cluster.name,
                    cluster.kubernetes.version.str(), printable_url(cluster.image_name)));
  print_nodes(describe(cluster));
  if (std::ranges::any_of(cluster.networks, &Network::subnet_is_open))
    print("\nWith no cidr in the file, `up` may choose other addresses to suit the host.");
  return 0;
}

}  // namespace k8slab
