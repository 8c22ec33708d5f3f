#include "operations/copy.h"

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int copy_command(const Options& options, Reporter& reporter) {
  const Place source = Place::parse(options.source);
  const Place destination = Place::parse(options.output);
  if (source.node.empty() && destination.node.empty())
    throw UsageError("neither path is on a node", "Write one as NODE:PATH, such as worker-0:/srv.");
  Options with_node = options;
  with_node.node = source.node.empty() ? destination.node : source.node;
  const ExistingCluster cluster(select_cluster(with_node));
  run_step(reporter, options.source, "copy to " + options.output, [&] { copy_between(cluster, source, destination); });
  if (options.json) print_json({{"source", options.source}, {"destination", options.output}});
  return 0;
}

}  // namespace k8slab
