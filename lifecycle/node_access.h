#pragma once

#include "bootstrap/context.h"
#include "lifecycle/site.h"

namespace k8slab {

/// A context for steps on nodes of these sites, whose errors show the node's console.
Context make_context(Sites& sites, const KubeClient& api, Reporter& reporter, Phases& phases, Journal& journal,
                     Deadlines deadline);

/// Waits until the node holds the address reserved for it on its first network, if that has DHCP.
void wait_for_lease(const Context& context, const Site& site, const Cluster& cluster, const Node& node);

}  // namespace k8slab
