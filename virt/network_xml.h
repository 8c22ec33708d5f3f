#pragma once

#include "virt/mark.h"

namespace k8slab {

/// One entry for each of the node's networks that has DHCP.
std::vector<Reservation> reservations_of(const Cluster& cluster, const Node& node);

/// For a network that k8slab makes, with every node's entries already in it.
std::string network_xml(const Cluster& cluster, const Network& network, const Mark& mark);

}  // namespace k8slab
