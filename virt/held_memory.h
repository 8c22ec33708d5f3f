#pragma once

#include "virt/connection.h"

namespace k8slab {

/// What a domain's QEMU has of the host's memory.
struct HeldMemory {
  /// With the pages of files, which others may share.
  Bytes resident = 0;
  /// Without those. libvirt does not tell it, so it is known only for a process that this one can see.
  std::optional<Bytes> own;
};

/// Nothing is held by one that is off, or gone.
HeldMemory held_memory(const Connection& connection, const std::string& name);

}  // namespace k8slab
