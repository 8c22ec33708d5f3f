#include "access/ssh_access.h"

#include <fmt/format.h>

#include "playbooks/ansible.h"

namespace k8slab {
namespace {

/// Options for OpenSSH's programs that use the cluster's keys alone, and go through the hypervisor where they must.
Strings ssh_options(const ClusterFolder& folder, const Instance& instance) {
  folder.client_file("id_ed25519", [](const std::string& key) { return contains(key, "-----END"); });
  folder.client_file("known_hosts",
                     [](const std::string& hosts) { return hosts.ends_with('\n') && contains(hosts, " ssh-"); });
  // ssh splits an option's value at spaces, and expands % in it.
  const auto literal = [](const std::string& text) { return replace_all(text, "%", "%%"); };
  Strings settings{"IdentityFile=\"" + literal(folder.path() / "id_ed25519") + "\"",
                   "IdentitiesOnly=yes",
                   "UserKnownHostsFile=\"" + literal(folder.path() / "known_hosts") + "\"",
                   "GlobalKnownHostsFile=/dev/null",
                   "StrictHostKeyChecking=yes",
                   "UpdateHostKeys=no"};
  // A node that reboots may not close its connections, and only traffic finds that out. A slow one gets five minutes.
  settings.insert(settings.end(), {"ServerAliveInterval=15", "ServerAliveCountMax=20"});
  if (Strings jump = instance.hypervisor->router.jump_for(instance.guest.address()); !jump.empty()) {
    jump.insert(jump.begin() + 1, {"-W", Endpoint{instance.guest.address().str(), 22}.str()});
    settings.push_back("ProxyCommand=" + literal(shell_command(jump)));
  }
  Strings options{"-F", "/dev/null"};
  for (const auto& setting : settings) options.insert(options.end(), {"-o", setting});
  return options;
}

}  // namespace

Strings ssh_command_for(const ExistingCluster& cluster, const Instance& instance) {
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
    throw Error(node.name + " is " + to_string(instance.power), advice_to_start(cluster, instance));
  cluster.expect_keys();
  Strings command = ssh_options(cluster.folder, instance);
  command.insert(command.begin(), "ssh");
  command.insert(command.end(), {"-l", instance.record().ssh_user, "--", node.address().str()});
  return command;
}

Json inventory_of(const ClusterFolder& folder, const Instances& instances) {
  const auto record = folder.expect_record();
  std::vector<InventoryHost> hosts;
  for (const auto& instance : instances) {
    if (!instance.guest.blank) hosts.push_back({instance.guest, ssh_options(folder, instance)});
  }
  return make_inventory(hosts, {{"ansible_user", record.ssh_user},
                                {"k8slab_cluster", folder.cluster()},
                                {"k8slab_kubeconfig", folder.kubeconfig()},
                                {"k8slab_subnet", record.first_subnet()}});
}

}  // namespace k8slab
