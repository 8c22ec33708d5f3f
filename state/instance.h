#pragma once

#include "records/records.h"
#include "state/hypervisor.h"

namespace k8slab {

/// A guest on a hypervisor: the domain that runs it, as it was when last looked at.
struct Instance {
  Guest guest;
  std::string domain;
  Hypervisor* hypervisor;
  Power power;
  Mark mark;

  NodeRecord record() const { return node_record(mark); }
  const Connection& connection() const { return hypervisor->connection; }
  const Pool& pool() const { return *hypervisor->pool; }
  /// Where this machine finds one of the guest's ports.
  Endpoint reach(int port) const { return hypervisor->router.reach(guest.address(), port); }
  /// The volumes on which it keeps data.
  Strings disks() const;
  /// It has no root disk, or none yet. A pool that is stopped does not tell.
  bool has_lost_its_disk() const;
};

using Instances = std::vector<Instance>;

/// A sentence on how to get the node anew. A clone cannot rebuild one.
std::string advice_to_remake(const std::string& node, const Mark& mark);

/// Control planes first.
Instances instances_of(Hypervisors& hypervisors, const std::string& cluster);

/// Deletes the domain with its volumes and its DHCP entries. The payload goes with the last one on its hypervisor.
void delete_instance(const Instance& instance, Hypervisors& hypervisors, bool is_last_on_its_hypervisor);

}  // namespace k8slab
