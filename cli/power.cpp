#include "nodes/power.h"

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int stop_command(const Options& options, Reporter& reporter) {
  const Target target = select_cluster(options);
  stop(target, options.timeout, reporter);
  if (options.json) return status_command(options, reporter);
  print(target.name + " is stopped; `k8slab start " + target.name + "` brings it back");
  return 0;
}

int start_command(const Options& options, Reporter& reporter) {
  start(select_cluster(options), options.timeout, reporter);
  return status_command(options, reporter);
}

}  // namespace k8slab
