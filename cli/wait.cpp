#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/status.h"
#include "nodes/ready.h"

namespace k8slab {
namespace {

struct WaitArguments : ClusterArguments {
  std::optional<Duration> timeout;
};

int wait_command(const WaitArguments& arguments, Reporter& reporter) {
  const Target target = select_cluster(arguments);
  const ExistingCluster cluster(target);
  cluster.expect_keys();
  if (!cluster.is_formed())
    throw Error(cluster.name() + " was never brought all the way up", "`k8slab up` finishes it.");
  await_ready(cluster, {.expects_help = true}, cluster.deadlines(arguments.timeout), reporter);
  if (arguments.json) {
    print_status(target, true, reporter);
  } else {
    print(target.name + " is Ready");
  }
  return 0;
}

}  // namespace

void add_wait_command(CommandLine& line) {
  auto [command, arguments] = line.add("wait", "Wait until the cluster is Ready, and change nothing", wait_command);
  take_cluster(command, arguments);
  command.timeout(arguments.timeout);
}

}  // namespace k8slab
