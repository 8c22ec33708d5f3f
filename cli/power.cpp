#include "nodes/power.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "cli/status.h"
#include "up/up.h"

namespace k8slab {
namespace {

struct PowerArguments : ChangeArguments {
  std::optional<Duration> timeout;
};

int stop_command(const PowerArguments& arguments, Reporter& reporter) {
  const Target target = select_to_change(arguments);
  stop(target, arguments.timeout, reporter);
  if (arguments.json) {
    print_status(target, true, reporter);
  } else {
    print(target.name + " is stopped; `k8slab start " + target.name + "` brings it back");
  }
  return 0;
}

int start_command(const PowerArguments& arguments, Reporter& reporter) {
  const Target target = select_to_change(arguments);
  up({.target = target, .timeout = arguments.timeout, .confirm = ask_unless_told(arguments)}, reporter);
  print_status(target, arguments.json, reporter);
  return 0;
}

}  // namespace

void add_stop_command(CommandLine& line) {
  auto [command, arguments] = line.add("stop", "Shut the cluster's machines down, and keep them", stop_command);
  take_cluster(command, arguments);
  command.timeout(arguments.timeout);
  take_yes(command, arguments);
}

void add_start_command(CommandLine& line) {
  auto [command, arguments] = line.add("start", "Start a stopped cluster, and wait until it is Ready", start_command);
  take_cluster(command, arguments);
  command.timeout(arguments.timeout);
  take_yes(command, arguments);
}

}  // namespace k8slab
