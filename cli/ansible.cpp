#include "playbooks/ansible.h"

#include <unistd.h>

#include "access/ssh_access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

struct PlaybookArguments : ChangeArguments {
  std::string playbook;
  Strings flags;
};

Json ansible_inventory(const ExistingCluster& cluster) {
  if (!cluster.traits().has_ssh)
    throw Error("Talos has no SSH for Ansible to use",
                "Change its machine configuration with talos.patches, or with talosctl.");
  return inventory_of(cluster.folder, cluster.instances);
}

int inventory_command(const ClusterArguments& arguments, Reporter& /*reporter*/) {
  const Json inventory = ansible_inventory(ExistingCluster(select_cluster(arguments)));
  arguments.json ? print_json(inventory) : print(trim(to_yaml(inventory)));
  return 0;
}

int playbook_command(const PlaybookArguments& arguments, Reporter& /*reporter*/) {
  const ExistingCluster cluster(select_to_change(arguments));
  const bool is_file = std::filesystem::is_regular_file(arguments.playbook);
  const Playbook playbook{is_file ? std::filesystem::absolute(arguments.playbook).string() : arguments.playbook};
  if (const int code = run_playbook(playbook, ansible_inventory(cluster), cluster.folder.kubeconfig(), arguments.flags,
                                    STDOUT_FILENO);
      code != 0) {
    throw Error("ansible-playbook exited with code " + std::to_string(code));
  }
  return 0;
}

}  // namespace

void add_inventory_command(CommandLine& line) {
  auto [command, arguments] = line.add("inventory", "Print an Ansible inventory of the nodes", inventory_command);
  take_cluster(command, arguments);
}

void add_playbook_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("playbook", "Run an Ansible playbook on the nodes", playbook_command, "site.yml -- --check");
  command.required("PLAYBOOK", arguments.playbook,
                   "A file, or one that k8slab ships: " + join(shipped_playbooks, ", "));
  take_cluster_option(command, arguments);
  take_yes(command, arguments);
  command.optional("FLAGS", arguments.flags, "More arguments for ansible-playbook, after --");
  command.after_dashes = &arguments.flags;
}

}  // namespace k8slab
