#include <fmt/format.h>

#include "cli/selection.h"
#include "core/process.h"
#include "lifecycle/ssh_access.h"

namespace k8slab {

int ssh_command(const Options& options, Reporter& /*reporter*/) {
  const Lab lab(select_cluster(options));
  const Member& member = lab.member(lower(options.node));
  const Node& node = member.node;
  if (lab.is_talos()) {
    throw Error(node.name + " runs Talos, which has no SSH",
                fmt::format("Use talosctl: `k8slab talosconfig {} --merge`, then `talosctl --nodes {} dashboard`.",
                            lab.folder.cluster(), node.address().str()));
  }
  if (node.blank)
    throw Error(node.name + " has `image: none`, so k8slab has no login on it",
                "Try `k8slab console " + node.domain + "`.");
  if (member.power != Power::running)
    throw Error(node.name + " is " + to_string(member.power),
                "Start it with `k8slab start " + lab.folder.cluster() + "`.");

  Strings command = ssh_options(lab.folder, member);
  command.insert(command.begin(), "ssh");
  command.insert(command.end(), {"-l", lab.folder.expect_record().ssh_user, "--", node.address().str()});
  command.insert(command.end(), options.rest.begin(), options.rest.end());
  return Process(command, {}).wait();
}

}  // namespace k8slab
