#include "cli/commands.h"
#include "cli/from.h"
#include "cli/output_file.h"
#include "cli/selection.h"
#include "core/digest.h"
#include "core/process.h"
#include "logs/logs.h"
#include "up/job.h"

namespace k8slab {
namespace {

struct RunArguments : FromArguments {
  bool keep_on_failure = false;
  std::string logs;
  const std::string* junit = nullptr;
  Strings command;
};

Path checked_logs_file(const RunArguments& arguments, const std::string& cluster) {
  Path file = arguments.logs.empty() ? default_logs_file(cluster) : arguments.logs;
  // A job that asked for no logs may run in a folder that it cannot write to.
  if (!arguments.logs.empty() || std::filesystem::exists(file)) expect_output(file, Output::logs);
  if (!arguments.junit->empty() && is_same_file(file, *arguments.junit))
    throw UsageError("--junit names " + file.string() + ", where the logs go", "Give each a file of its own.");
  return file;
}

int run_command(const RunArguments& arguments, Reporter& reporter) {
  if (arguments.command.empty())
    throw UsageError("name the command to run, after --", "For example: k8slab run cluster.yaml -- make e2e");
  const std::string& program = arguments.command.front();
  if (!can_run(program))
    throw UsageError("there is no program " + program + " to run", "For a shell's line, use: -- sh -c '...'");
  FromArguments named = arguments;
  if (means_a_clone(arguments) && named.name.empty())
    named.name = split(named.from, '/').front().substr(0, 20) + "-" + random_digits(6);
  Job job{.request = request_of(named, reporter), .keep_on_failure = arguments.keep_on_failure};
  // Without a snapshot, `run` refuses any cluster that exists.
  if (!arguments.from.empty()) confirm_request(job.request, arguments);
  job.logs = checked_logs_file(arguments, job.request.target.name);
  return run_job(job, reporter,
                 [&](const ExistingCluster& cluster) { return run_against(cluster, arguments.command, reporter); });
}

}  // namespace

void add_run_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("run", "Bring the cluster up, run the command after --, and take the cluster down", run_command,
               "cluster.yaml -- make e2e");
  take_from(command, arguments);
  take_file(command, arguments);
  take_running_flags(command, arguments);
  command.flag("--keep-on-failure", arguments.keep_on_failure, "Leave the cluster as it is if anything fails");
  command.option("--logs", "FILE", arguments.logs, "Where the logs go on failure; NAME-logs.tar.gz by default");
  command.after_dashes = &arguments.command;
  arguments.junit = &command.junit_file;
}

}  // namespace k8slab
