#include <fmt/format.h>

#include "cli/selection.h"
#include "core/process.h"
#include "nodes/ssh_access.h"

namespace k8slab {

int ssh_command(const Options& options, Reporter& /*reporter*/) {
  const ExistingCluster cluster(select_cluster(options));
  const Instance& instance = cluster.instance(lower(options.node));
  const Guest& node = instance.guest;
  if (!cluster.traits().has_ssh) {
    throw Error(node.name + " runs Talos, which has no SSH",
                fmt::format("Use talosctl: `k8slab talosconfig {} --merge`, then `talosctl --nodes {} dashboard`.",
                            cluster.folder.cluster(), node.address().str()));
  }
  if (node.blank)
    throw Error(node.name + " has `image: none`, so k8slab has no login on it",
                "Try `k8slab console " + instance.domain + "`.");
  if (instance.power != Power::running)
    throw Error(node.name + " is " + to_string(instance.power),
                "Start it with `k8slab start " + cluster.folder.cluster() + "`.");

  cluster.expect_keys();
  Strings command = ssh_options(cluster.folder, instance);
  command.insert(command.begin(), "ssh");
  command.insert(command.end(), {"-l", cluster.fact("ssh.user"), "--", node.address().str()});
  command.insert(command.end(), options.rest.begin(), options.rest.end());
  return Process(command, {}).wait();
}

}  // namespace k8slab
