#pragma once

#include <string>
#include <vector>

#include "core/units.h"

namespace k8slab {

struct ExtraDisk {
  Bytes size = 0;
  /// Empty for a disk that is not mounted.
  std::string mount;
  std::string name;
  /// The number in its volume's name, which it keeps for life. On a new node, its place in the list.
  int slot = 0;
  /// Each of these is empty unless the file asks for other than the default.
  std::string bus;
  std::string chosen_serial;
  std::string chosen_file_system;
  std::string sector_size;

  bool operator==(const ExtraDisk&) const = default;

  std::string serial() const { return chosen_serial.empty() ? "data" + std::to_string(slot) : chosen_serial; }
  /// Empty for a disk that stays blank.
  std::string file_system() const { return chosen_file_system.empty() && !mount.empty() ? "ext4" : chosen_file_system; }
  /// Where the guest finds it, whatever other disks come and go.
  std::string stable_path() const;
};

using Disks = std::vector<ExtraDisk>;

/// Such as vdb, sda or nvme0n1, for the disk at this place in the list.
std::string device_name(const Disks& disks, std::size_t place);

}  // namespace k8slab
