#include "virt/console.h"

#include "cli/commands.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

int console_command(const NodeArguments& arguments, Reporter& reporter) {
  const ExistingCluster cluster(select_cluster(arguments, arguments.node));
  const Instance& instance = cluster.instance(arguments.node);
  if (instance.power == Power::off)
    throw Error(instance.guest.name + " is stopped", advice_to_start(cluster, instance));
  reporter.note("attached to " + instance.domain + "; Enter shows a prompt, and Ctrl-] leaves");
  attach_console(instance.connection(), instance.domain);
  return 0;
}

}  // namespace

void add_console_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("console", "Attach to a node's serial console; Ctrl-] leaves it", console_command);
  take_node(command, arguments);
}

}  // namespace k8slab
