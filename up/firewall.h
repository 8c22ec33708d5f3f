#pragma once

#include "cluster/cluster.h"
#include "virt/connection.h"

namespace k8slab {

struct FirewallTrouble {
  std::string cause;
  /// The command that lets the guests through.
  std::string remedy;
};

/// How this machine's firewall may cut the cluster off. None are known of a hypervisor that is another machine.
std::vector<FirewallTrouble> firewall_troubles(const Cluster& cluster, const Connection& connection);

}  // namespace k8slab
