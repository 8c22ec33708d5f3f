#include "up/device_checks.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "core/packages.h"
#include "virt/domain_xml.h"
#include "virt/folder_server.h"
#include "virt/host_support.h"

namespace k8slab {
namespace {

/// AppArmor lets libvirtd run the system's programs alone, unless the site's part of its profile names others.
std::optional<std::string> apparmor_obstacle(const Connection& connection) {
  const Path server = folder_server();
  const bool is_systems = server.parent_path() == "/usr/bin" || server.parent_path() == "/usr/sbin";
  const Path profile = "/etc/apparmor.d/usr.sbin.libvirtd";
  if (is_systems || connection.security_model() != "apparmor" || !std::filesystem::exists(profile)) return std::nullopt;
  const Path additions = profile.parent_path() / "local" / profile.filename();
  if (access(additions.c_str(), R_OK) == 0 && contains(read_file(additions), server.string())) return std::nullopt;
  return fmt::format(
      "`mounts` needs libvirtd to run k8slab, which AppArmor allows in /usr/bin; install the .deb, or run "
      "`echo {} | sudo tee -a {} && sudo apparmor_parser -r {}`",
      shell_quote(fmt::format("\"{}\" PUx,", server.string())), additions.string(), profile.string());
}

std::optional<std::string> obstacle_to_mounts(const Node& node, const Connection& connection) {
  if (!connection.uri().is_local())
    return node.name + " has `mounts`, but its hypervisor is another machine; use `files` or `k8slab cp`";
  if (!find_virtiofsd()) return "`mounts` needs virtiofsd; install the package of that name";
  return apparmor_obstacle(connection);
}

bool has_card(const Node& node, const char* model) {
  return std::ranges::count(node.interfaces, model, &Interface::model) > 0;
}

Strings lacks_for(const Node& node, const Hypervisor& hypervisor) {
  const Connection& connection = hypervisor.connection;
  const std::string& uri = hypervisor.host.uri;
  Strings lacks;
  if (std::ranges::count(node.disks, "nvme", &ExtraDisk::bus) > 0 && connection.version() < Version{11, 5, 0}) {
    lacks.push_back(fmt::format("`bus: nvme` needs libvirt 11.5, and {} has {}; use virtio or scsi", uri,
                                connection.version().str()));
  }
  if (has_card(node, "igb") &&
      (connection.version() < Version{9, 3, 0} || connection.qemu_version() < Version{8, 0, 0})) {
    lacks.push_back(fmt::format("`model: igb` needs libvirt 9.3 and QEMU 8.0, and {} has {} and {}", uri,
                                connection.version().str(), connection.qemu_version().str()));
  }
  if (node.vm.has_tpm && !emulates_tpms(connection)) {
    lacks.push_back(fmt::format("`tpm` needs swtpm on {}; install it there, as with `{}`", uri,
                                install_command({"swtpm swtpm-tools", "swtpm swtpm-tools", "swtpm"})));
  }
  if (node.vm.has_secure_boot && !has_secure_firmware(connection)) {
    lacks.push_back(fmt::format("`secureBoot` needs firmware that has it on {}; install that there, as with `{}`", uri,
                                install_command({"ovmf", "edk2-ovmf", "edk2-ovmf"})));
  }
  for (const auto& device : node.vm.host_devices) {
    if (const std::string obstacle = obstacle_to_passing(connection, device); !obstacle.empty())
      lacks.push_back(fmt::format("{} cannot give {} the device {}: {}", uri, node.name, device.str(), obstacle));
  }
  return lacks;
}

}  // namespace

std::set<std::string> missing_devices(const Cluster& cluster, const Hypervisor& hypervisor) {
  std::set<std::string> problems;
  const Connection& connection = hypervisor.connection;
  for (const auto& node : cluster.nodes) {
    if (node.host != hypervisor.host.name) continue;
    if (const auto obstacle = node.folders.empty() ? std::nullopt : obstacle_to_mounts(node, connection))
      problems.insert(*obstacle);
    const Strings lacks = lacks_for(node, hypervisor);
    problems.insert(lacks.begin(), lacks.end());
    if (node.vm.xml_patch.empty() || !lacks.empty()) continue;
    const std::string faults = schema_faults_in(connection, domain_xml(cluster, node, hypervisor.platform, "/", {}));
    if (!faults.empty())
      problems.insert(
          fmt::format("libvirt refuses {} with its `vm.xml`, as `k8slab render` shows it: {}", node.name, faults));
  }
  return problems;
}

}  // namespace k8slab
