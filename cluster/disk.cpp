#include "cluster/disk.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace k8slab {

std::string ExtraDisk::stable_path() const {
  const char* maker = bus == "scsi" ? "scsi-0QEMU_QEMU_HARDDISK_" : bus == "nvme" ? "nvme-QEMU_NVMe_Ctrl_" : "virtio-";
  return fmt::format("/dev/disk/by-id/{}{}", maker, serial());
}

std::string device_name(const Disks& disks, std::size_t place) {
  const std::string& bus = disks.at(place).bus;
  const auto earlier = std::ranges::count(std::span(disks).first(place), bus, &ExtraDisk::bus);
  if (bus == "nvme") return fmt::format("nvme{}n1", earlier);
  // The root disk is vda.
  return bus == "scsi" ? fmt::format("sd{}", static_cast<char>('a' + earlier))
                       : fmt::format("vd{}", static_cast<char>('b' + earlier));
}

}  // namespace k8slab
