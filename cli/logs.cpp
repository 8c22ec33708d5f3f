#include "logs/logs.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

struct LogsArguments : ClusterArguments {
  std::optional<Duration> timeout;
  std::string output;
  Strings node_files;
};

int logs_command(const LogsArguments& arguments, Reporter& reporter) {
  check_node_files(arguments.node_files);
  const ExistingCluster cluster(select_cluster(arguments));
  const std::string file = arguments.output.empty() ? default_logs_file(cluster.folder.cluster()) : arguments.output;
  expect_output(file, Output::logs);
  const auto [files, missing] = collect_logs(cluster, {file, arguments.node_files, arguments.timeout}, reporter);
  print_result(arguments.json, {{"file", file}, {"files", files}, {"missing", missing}},
               fmt::format("wrote {} to {}{}", counted(files.size(), "file"), file,
                           missing.empty() ? "" : "; its missing.txt says what could not be had"));
  return 0;
}

}  // namespace

void add_logs_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("logs", "Collect the cluster's logs into one archive, without its secrets", logs_command);
  take_cluster(command, arguments);
  command.timeout(arguments.timeout);
  command.option("-o,--output", "FILE", arguments.output, "The archive; NAME-logs.tar.gz by default");
  command.option("--collect", "PATH", arguments.node_files, "Add this file, folder or pattern of each node");
}

}  // namespace k8slab
