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
  std::optional<Duration> deadline;
  std::string logs;
  Strings node_files;
  std::string snapshot;
  bool with_passwords = false;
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

Path checked_snapshot_file(const RunArguments& arguments, const Path& logs) {
  if (arguments.snapshot.empty()) {
    if (arguments.with_passwords) throw UsageError("--with-passwords is for --snapshot-on-failure");
    return {};
  }
  if (is_standard_stream(arguments.snapshot)) throw UsageError("standard output is the command's", "Name a file.");
  expect_output(arguments.snapshot, Output::snapshot);
  if (is_same_file(arguments.snapshot, logs) ||
      (!arguments.junit->empty() && is_same_file(arguments.snapshot, *arguments.junit)))
    throw UsageError("another output goes to " + arguments.snapshot, "Give each a file of its own.");
  return arguments.snapshot;
}

int run_command(const RunArguments& arguments, Reporter& reporter) {
  if (arguments.command.empty())
    throw UsageError("name the command to run, after --", "For example: k8slab run cluster.yaml -- make e2e");
  const std::string& program = arguments.command.front();
  if (!can_run(program))
    throw UsageError("there is no program " + program + " to run", "For a shell's line, use: -- sh -c '...'");
  FromArguments named = arguments;
  if (means_a_clone(arguments) && named.name.empty())
    named.name = stem_of_clone(named).substr(0, 20) + "-" + random_digits(6);
  Job job{.request = request_of(named, reporter), .keep_on_failure = arguments.keep_on_failure};
  job.request.patience_for_memory = arguments.deadline.value_or(std::chrono::minutes(30));
  // Without a snapshot, `run` refuses any cluster that exists.
  if (!arguments.from.empty()) confirm_request(job.request, arguments);
  check_node_files(arguments.node_files);
  job.logs = {checked_logs_file(arguments, job.request.target.name), arguments.node_files};
  job.snapshot = checked_snapshot_file(arguments, job.logs.archive);
  if (arguments.with_passwords) job.passwords = Passwords::allow;
  return run_job(job, reporter, run_against(arguments.command, arguments.deadline, reporter));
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
  command.option("--collect", "PATH", arguments.node_files,
                 "Add this file, folder or pattern of each node to the logs");
  command.duration("--deadline", arguments.deadline, "End the command after this time, as a failure with the code 124");
  command.option("--snapshot-on-failure", "FILE", arguments.snapshot,
                 "Export the running cluster to this file if the job fails");
  command.flag("--with-passwords", arguments.with_passwords, "Export it even if its nodes were given passwords");
  command.after_dashes = &arguments.command;
  arguments.junit = &command.junit_file;
}

}  // namespace k8slab
