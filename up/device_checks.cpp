#include "up/device_checks.h"

#include <fmt/format.h>

#include <algorithm>

namespace k8slab {
namespace {

/// libvirt finds it by its description.
bool has_virtiofsd() {
  for (const char* folder : {"/usr/share/qemu/vhost-user", "/etc/qemu/vhost-user"}) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      if (contains(entry.path().filename().string(), "virtiofsd")) return true;
    }
  }
  return false;
}

}  // namespace

std::set<std::string> missing_devices(const Cluster& cluster, const Hypervisor& hypervisor) {
  std::set<std::string> problems;
  const Connection& connection = hypervisor.connection;
  for (const auto& node : cluster.nodes) {
    if (node.host != hypervisor.host.name) continue;
    if (!node.folders.empty() && !connection.uri().is_local()) {
      problems.insert(
          fmt::format("{} has `mounts`, but its hypervisor is another machine; use `files` or `k8slab cp`", node.name));
    } else if (!node.folders.empty() && !has_virtiofsd()) {
      problems.insert("`mounts` needs virtiofsd; install the package of that name");
    }
    if (std::ranges::count(node.disks, "nvme", &ExtraDisk::bus) > 0 && connection.version() < Version{11, 5, 0}) {
      problems.insert(fmt::format("`bus: nvme` needs libvirt 11.5, and {} has {}; use virtio or scsi",
                                  hypervisor.host.uri, connection.version().str()));
    }
  }
  return problems;
}

}  // namespace k8slab
