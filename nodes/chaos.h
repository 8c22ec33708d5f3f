#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

struct Fault {
  /// kill, pause, reboot, unplug, partition or throttle.
  std::string kind;
  Strings nodes;
  /// For throttle, in bytes a second.
  std::optional<Bytes> disk_rate;
  std::optional<Bytes> network_rate;
};

/// These return the names of the nodes that they acted on.
Strings cause_fault(const Target& target, const Fault& fault, Reporter& reporter);
/// With no node named, heals all.
Strings heal_faults(const Target& target, const Strings& nodes, Reporter& reporter);

}  // namespace k8slab
