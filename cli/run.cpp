#include "cli/selection.h"
#include "core/digest.h"
#include "core/process.h"
#include "operations/job.h"
#include "operations/logs.h"

namespace k8slab {

int run_command(const Options& options, Reporter& reporter) {
  if (options.rest.empty())
    throw UsageError("name the command to run, after --", "For example: k8slab run cluster.yaml -- make e2e");
  const std::string& program = options.rest.front();
  if (!can_run(program))
    throw UsageError("there is no program " + program + " to run", "For a shell's line, use: -- sh -c '...'");
  Job job{.keep_on_failure = options.keep_on_failure, .timeout = options.timeout, .clone = select_clone(options)};
  if (job.clone) {
    if (job.clone->name.empty()) job.clone->name = job.clone->source.name.substr(0, 20) + "-" + random_digits(6);
    job.target = {job.clone->name, job.clone->source.hosts};
  } else {
    job.file = select_file_or_default(options, reporter);
    job.target = target_of(job.file, options);
    if (!options.snapshot.empty()) job.snapshot = snapshot_name(options.snapshot);
  }
  job.logs = options.output.empty() ? default_logs_file(job.target.name) : options.output;
  return run_job(job, reporter,
                 [&](const ExistingCluster& cluster) { return run_against(cluster, options.rest, reporter); });
}

}  // namespace k8slab
