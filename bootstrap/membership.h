#pragma once

#include <set>

#include "bootstrap/bootstrapper.h"

// What every distro's nodes go through in the Kubernetes API.

namespace k8slab {

void wait_for_api(const Context& context, const Guest& control_plane);

/// Waits for the node's object, and gives it the file's labels and taints in place of those k8slab gave it before.
void register_node(const Context& context, const Cluster& cluster, const Node& node);

/// The taints that k8slab keeps on the node.
std::vector<Taint> taints_of(const Cluster& cluster, const Node& node);
Json to_objects(const std::vector<Taint>& taints);

/// Waits for Ready. A node that has `restarted` must first show that its status is not the one from before.
void wait_for_node(const Context& context, const Guest& node, bool restarted);

void wait_for_kubelet_release(const Context& context, const Guest& node, Version release);

/// Waits for kube-proxy, CoreDNS and the default service account, as far as the cluster has them.
void wait_for_system_pods(const Context& context);

/// Asks the pods of kube-proxy and CoreDNS themselves: until the controller manager is back, their owners' status is
/// old.
void wait_for_restarted_pods(const Context& context);

}  // namespace k8slab
