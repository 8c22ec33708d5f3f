#pragma once

#include "virt/domains.h"

// What a node can be given without being made anew, and what of that while it runs.

namespace k8slab {

/// The node without the interfaces that come after those in the mark, if its guest can be told of more.
Node without_new_interfaces(const Cluster& cluster, Node node, const Mark& mark);

/// Whether the domain differs from the node only by disks and interfaces that can be plugged in, and by disks that
/// have grown. The node's disks have their slots.
bool can_be_plugged(const Cluster& cluster, const Node& node, const DomainInfo& domain, Accel accel);

}  // namespace k8slab
