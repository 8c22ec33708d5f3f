#pragma once

#include "virt/lock.h"

namespace k8slab {

/// Memory that a command is about to give to guests, which the hypervisor still counts as available. It is a lock, so
/// it goes with a command that dies.
class MemoryClaim {
 public:
  MemoryClaim(const Connection& connection, const std::string& cluster, Bytes amount);

 private:
  HypervisorLock lock_;
};

/// What is available, and neither claimed by a command nor set aside for the domains that map their memory. Only if
/// that seems less than `needed` are dead claims looked for.
Bytes unclaimed_memory(const Connection& connection, Bytes needed);

/// What commands have claimed.
Bytes claimed_memory(const Connection& connection);

}  // namespace k8slab
