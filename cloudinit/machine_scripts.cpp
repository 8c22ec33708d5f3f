#include "cloudinit/machine_scripts.h"

#include <ranges>

#include "cloudinit/agent/setup.h"
#include "cloudinit/embedded.h"
#include "cloudinit/system/system.h"
#include "cluster/allocation.h"
#include "core/yaml.h"

namespace k8slab {

std::string kernel_settings_script(const Kernel& kernel, bool is_strict) {
  std::vector<Strings> calls;
  for (const auto& [size, count] : kernel.huge_pages)
    calls.push_back({"huge_pages", std::to_string(size / KiB), std::to_string(count)});
  for (const auto& name : kernel.modules) calls.push_back({"module", name});
  for (const auto& [name, value] : kernel.sysctls) calls.push_back({"set_sysctl", name, value});
  calls.push_back({is_strict ? "finish" : "true"});
  return std::string(embedded::kernel_settings_sh) + shell_lines(calls);
}

std::string take_devices_script(const Cluster& cluster, const Node& node) {
  std::vector<Strings> calls{{"await_disk", "/dev/vda", std::to_string(node.disk)}, {"grow_root"}};
  for (const auto& disk : node.disks) {
    calls.push_back({"await_disk", disk.stable_path(), std::to_string(disk.size)});
    if (!disk.file_system().empty()) calls.push_back(mount_command(disk));
  }
  const Json cards = network_config(cluster, node).at("ethernets");
  for (std::size_t index = 1; index < node.interfaces.size(); ++index) {
    const std::string label = interface_label(index);
    const Json netplan{{"network", {{"version", 2}, {"ethernets", {{label, cards.at(label)}}}}}};
    const Interface& interface = node.interfaces[index];
    const Network& network = cluster.network(interface.network);
    calls.push_back({"interface", interface.address.str(), label, to_yaml(netplan), interface.mac.str(),
                     std::to_string(network.mtu), network.has_dhcp() ? "" : text_at(cards.at(label), "/addresses/0"),
                     interface.address6 ? interface.address6->str() + "/64" : ""});
  }
  if (cluster.can_be_cloned()) {
    const CopiedFile settings = clone_settings(cluster, node);
    calls.push_back({"put", settings.path, settings.content});
  }
  calls.push_back({"sync"});
  return network_functions() + std::string(embedded::take_devices_sh) + shell_lines(calls);
}

std::string settling_script(const Node& node) {
  Strings network{"settle_network", access_mac(node.interfaces.front().mac).str()};
  for (const auto& interface : node.interfaces | std::views::drop(1)) network.push_back(interface.mac.str());
  return family_functions() + network_functions() + shell_lines({{"settle_system"}, {"extend_path_of_sudo"}, network});
}

Strings mount_command(const ExtraDisk& disk) {
  return {"sh",      "-c", std::string(embedded::mount_disk_sh), "mount-disk", disk.stable_path(), disk.file_system(),
          disk.mount};
}

}  // namespace k8slab
