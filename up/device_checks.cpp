#include "up/device_checks.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "virt/folder_server.h"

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

}  // namespace

std::set<std::string> missing_devices(const Cluster& cluster, const Hypervisor& hypervisor) {
  std::set<std::string> problems;
  const Connection& connection = hypervisor.connection;
  for (const auto& node : cluster.nodes) {
    if (node.host != hypervisor.host.name) continue;
    if (const auto obstacle = node.folders.empty() ? std::nullopt : obstacle_to_mounts(node, connection))
      problems.insert(*obstacle);
    if (std::ranges::count(node.disks, "nvme", &ExtraDisk::bus) > 0 && connection.version() < Version{11, 5, 0}) {
      problems.insert(fmt::format("`bus: nvme` needs libvirt 11.5, and {} has {}; use virtio or scsi",
                                  hypervisor.host.uri, connection.version().str()));
    }
  }
  return problems;
}

}  // namespace k8slab
