#include "cloudinit/first_boot/script.h"

#include <algorithm>
#include <set>

#include "cloudinit/embedded.h"
#include "cluster/catalogue.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

/// With as few programs as will do, since each takes an emulated node a tenth of a second.
std::vector<Strings> calls_that_write(const std::vector<CopiedFile>& files) {
  std::set<std::string> folders;
  std::map<std::string, Strings> paths_by_mode;
  for (const auto& file : files) {
    folders.insert(Path(file.path).parent_path());
    paths_by_mode[file.mode].push_back(file.path);
  }
  std::vector<Strings> calls{{"mkdir", "-p"}};
  std::ranges::copy(folders, std::back_inserter(calls.back()));
  for (const auto& file : files) {
    calls.push_back({"put", file.path, file.content});
    if (!file.owner.empty()) calls.push_back({"chown", file.owner, file.path});
  }
  for (const auto& [mode, paths] : paths_by_mode) {
    calls.push_back({"chmod", mode});
    std::ranges::copy(paths, std::back_inserter(calls.back()));
  }
  return calls;
}

}  // namespace

bool can_skip_cloud_init(const Cluster& cluster, const Node& node) {
  // An image of the user's may have cloud-config of its own.
  const bool is_from_catalogue = catalogue().at("images").find(node.image_name) != nullptr;
  return is_from_catalogue && node.in_kubernetes() && node.customisations.empty() && node.files.empty() &&
         node.folders.empty() && cluster.ssh_user != "root" &&
         std::ranges::all_of(node.disks, [](const ExtraDisk& disk) { return disk.file_system().empty(); });
}

std::string first_boot_script(const Cluster& cluster, const Node& node, const RoleSetup& setup, const NodeKeys& keys) {
  std::vector<CopiedFile> files = setup.files;
  files.insert(files.end(),
               {{"/etc/ssh/ssh_host_ed25519_key", keys.host_private_key, "0600"},
                {"/etc/ssh/ssh_host_ed25519_key.pub", keys.host_public_key + "\n", "0644"},
                {"/etc/netplan/50-cloud-init.yaml", to_yaml({{"network", network_config(cluster, node)}}), "0600"}});
  return std::string(embedded::steps_sh) + "\n" +
         shell_lines({{"set_hostname", node.name, full_name(cluster, node)},
                      {"add_user", cluster.ssh_user, join(login_keys(cluster, keys), "\n") + "\n"}}) +
         shell_lines(calls_that_write(files)) + shell_lines({{"hand_over", node.domain, shell_lines(setup.commands)}});
}

RoleSetup first_boot_setup() {
  const std::string launcher = "/usr/local/lib/k8slab/first-boot";
  return {{{launcher, std::string(embedded::launch_sh), "0755"},
           {"/etc/systemd/system/k8slab-first-boot.service", std::string(embedded::k8slab_first_boot_service), "0644"}},
          {{launcher, "arm"}}};
}

}  // namespace k8slab
