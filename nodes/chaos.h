#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

struct Fault {
  /// kill, pause, reboot, unplug, partition, throttle, eject or io-errors.
  std::string kind;
  Strings nodes;
  /// For throttle, in bytes a second.
  std::optional<Bytes> disk_rate;
  std::optional<Bytes> network_rate;
  /// For the last two: a disk's name, serial or device. Empty for all extra disks.
  std::string disk;
};

/// These return the names of the nodes that they acted on.
Strings cause_fault(const Target& target, const Fault& fault, Reporter& reporter);
/// With no node named, heals all.
Strings heal_faults(const Target& target, const Strings& nodes, Reporter& reporter);

}  // namespace k8slab
