#include "cli/selection.h"
#include "core/process.h"
#include "operations/job.h"
#include "operations/logs.h"
#include "snapshots/store.h"

namespace k8slab {

int run_command(const Options& options, Reporter& reporter) {
  if (options.rest.empty())
    throw UsageError("name the command to run, after --", "For example: k8slab run cluster.yaml -- make e2e");
  const std::string& program = options.rest.front();
  if (!can_run(program))
    throw UsageError("there is no program " + program + " to run", "For a shell's line, use: -- sh -c '...'");
  const ClusterFile file = select_file_or_default(options, reporter);
  const Target target = target_of(file, options);
  return run_job({file, target, options.snapshot.empty() ? "" : snapshot_name(options.snapshot),
                  options.output.empty() ? default_logs_file(target.name) : options.output, options.keep_on_failure,
                  options.timeout},
                 reporter,
                 [&](const ExistingCluster& cluster) { return run_against(cluster, options.rest, reporter); });
}

}  // namespace k8slab
