#include "access/ssh_access.h"
#include "cli/commands.h"
#include "cli/selection.h"
#include "core/process.h"

namespace k8slab {
namespace {

struct SshArguments : NodeArguments {
  Strings command;
};

int ssh_command(const SshArguments& arguments, Reporter& /*reporter*/) {
  const ExistingCluster cluster(select_cluster(arguments, arguments.node));
  Strings command = ssh_command_for(cluster, cluster.instance(arguments.node));
  command.insert(command.end(), arguments.command.begin(), arguments.command.end());
  return Process(command, {}).wait();
}

}  // namespace

void add_ssh_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("ssh", "Log in on a node, or run a command there", ssh_command, "cp-0 -- kubectl get nodes");
  take_node(command, arguments);
  command.optional("COMMAND", arguments.command, "The command, after --; the node's shell reads it, as with ssh");
  command.after_dashes = &arguments.command;
}

}  // namespace k8slab
