#pragma once

#include "bootstrap/context.h"
#include "lifecycle/site.h"

namespace k8slab {

/// A context for steps on nodes of these sites, whose errors show the node's console.
Context make_context(Sites& sites, const KubeClient& api, Reporter& reporter, Phases& phases, Journal& journal,
                     Deadlines deadline);

/// Whether the guest's last words are those of a dead kernel. Its domain still counts as running.
bool ends_in_panic(const std::string& console);

/// Waits until the node holds the address reserved for it on its first network, if that has DHCP. Only on its first
/// boot can a panic on its console not be an old one.
void wait_for_lease(const Context& context, const Site& site, const Cluster& cluster, const Node& node,
                    bool is_first_boot);

}  // namespace k8slab
