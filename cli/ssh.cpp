#include "cli/selection.h"
#include "core/process.h"
#include "nodes/ssh_access.h"

namespace k8slab {

int ssh_command(const Options& options, Reporter& /*reporter*/) {
  const ExistingCluster cluster(select_cluster(options));
  Strings command = ssh_command_for(cluster, cluster.instance(options.node));
  command.insert(command.end(), options.rest.begin(), options.rest.end());
  return Process(command, {}).wait();
}

}  // namespace k8slab
