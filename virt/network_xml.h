#pragma once

#include "virt/mark.h"

namespace k8slab {

/// One entry for each of the node's networks that has DHCP.
std::vector<Reservation> reservations_of(const Cluster& cluster, const Node& node);
std::vector<Reservation> reservations_of(const Cluster& cluster);

/// For a network that k8slab makes, with every node's entries already in it.
std::string network_xml(const Cluster& cluster, const Network& network, const Mark& mark);

/// The same with these entries. Each of `aliases` has only a DNS entry.
std::string network_xml(const Network& network, const Mark& mark, const std::vector<Reservation>& entries,
                        const std::vector<Reservation>& aliases = {});

/// A network that only joins its guests to each other. The hypervisor has no address on it.
std::string segment_xml(const std::string& name, int mtu, const Mark& mark);

}  // namespace k8slab
