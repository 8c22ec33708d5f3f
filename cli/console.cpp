#include "virt/console.h"

#include "cli/selection.h"

namespace k8slab {

int console_command(const Options& options, Reporter& reporter) {
  const ExistingCluster cluster(select_cluster(options));
  const Instance& instance = cluster.instance(options.node);
  if (instance.power == Power::off)
    throw Error(instance.guest.name + " is stopped", "Start it with `k8slab start " + cluster.folder.cluster() + "`.");
  reporter.note("attached to " + instance.domain + "; Enter shows a prompt, and Ctrl-] leaves");
  attach_console(instance.connection(), instance.domain);
  return 0;
}

}  // namespace k8slab
