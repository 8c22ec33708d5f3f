#pragma once

#include "access/port_keeper.h"
#include "state/existing_cluster.h"

namespace k8slab {

/// How this machine gets to the port, on its node. For the API, any `instance` will do.
KeptPort route_to(const Port& wanted, const Instance& instance);

/// Opens the ports that the journal notes, and closes any others. A clone's siblings want the same ones, so it takes a
/// free port in place of one that is taken.
void open_ports(const ClusterFolder& folder, const Instances& instances);

/// The name that this machine pushes to; empty unless the cluster has a registry, and its port is open.
std::string registry_on_this_machine(const ClusterFolder& folder);

/// Tells tools such as Tilt where a clone's registry is on this machine.
void announce_clones_registry(const ClusterFolder& folder, const KubeClient& api);

/// The open ports, as `up` and `status` print them.
Json describe_ports(const ClusterFolder& folder);

}  // namespace k8slab
