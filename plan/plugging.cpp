#include "plan/plugging.h"

#include <algorithm>

#include "records/records.h"
#include "records/settings.h"

namespace k8slab {

Node without_new_interfaces(const Cluster& cluster, Node node, const Mark& mark) {
  const std::size_t count = node_record(mark).guest.interfaces.size();
  if (cluster.traits().has_ssh && count < node.interfaces.size()) node.interfaces.resize(count);
  return node;
}

bool can_be_plugged(const Cluster& cluster, const Node& node, const DomainInfo& domain, Accel accel) {
  if (domain.power == Power::off || !cluster.has_agent(node)) return false;
  const NodeRecord record = node_record(*domain.mark);
  Node before = without_new_interfaces(cluster, node, *domain.mark);
  auto slots = std::ssize(node.interfaces) - std::ssize(before.interfaces);
  // A cell's ports are fixed at the boot, and an e1000 needs a bridge.
  const auto needs_a_boot = [](const Interface& it) { return it.numa_cell || it.model == "e1000"; };
  if (std::any_of(node.interfaces.end() - slots, node.interfaces.end(), needs_a_boot)) return false;

  before.disk = record.disk;
  before.disks.clear();
  for (ExtraDisk disk : node.disks) {
    if (const auto old = std::ranges::find(record.disks, disk.slot, &ExtraDisk::slot); old != record.disks.end()) {
      disk.size = old->size;
      before.disks.push_back(disk);
    } else if (disk.bus == "nvme") {
      return false;
    } else {
      // One on SCSI may need a controller.
      ++slots;
    }
  }
  // The last one is for the access interface of a clone.
  return (slots == 0 || slots < domain.free_slots) &&
         differences(*domain.mark, hardware_settings(cluster, before, accel)).empty();
}

}  // namespace k8slab
