#include "playbooks/ansible.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "core/yaml.h"
#include "nodes/ssh_access.h"

namespace k8slab {
namespace {

Json inventory_of(const ExistingCluster& cluster) {
  if (!cluster.traits().has_ssh)
    throw Error("Talos has no SSH for Ansible to use",
                "Change its machine configuration with talos.patches, or with talosctl.");
  return inventory_of(cluster.folder, cluster.instances);
}

}  // namespace

int inventory_command(const Options& options, Reporter& /*reporter*/) {
  const Json inventory = inventory_of(ExistingCluster(select_cluster(options)));
  options.json ? print_json(inventory) : print(trim(to_yaml(inventory)));
  return 0;
}

int playbook_command(const Options& options, Reporter& /*reporter*/) {
  const ExistingCluster cluster(select_cluster(options));
  const bool is_file = std::filesystem::is_regular_file(options.playbook);
  const Playbook playbook{is_file ? std::filesystem::absolute(options.playbook).string() : options.playbook};
  if (const int code =
          run_playbook(playbook, inventory_of(cluster), cluster.folder.kubeconfig(), options.rest, STDOUT_FILENO);
      code != 0) {
    throw Error("ansible-playbook exited with code " + std::to_string(code));
  }
  return 0;
}

}  // namespace k8slab
