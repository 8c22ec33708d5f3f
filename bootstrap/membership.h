#pragma once

#include <set>

#include "bootstrap/bootstrapper.h"

// What every distro's nodes go through in the Kubernetes API.

namespace k8slab {

/// `check` is called before each try, and throws if the API will never come.
void wait_for_api(const Context& context, const Guest& control_plane, const std::function<void()>& check = [] {});

/// Waits for the node's object, and gives it the file's labels and taints in place of those k8slab gave it before.
void register_node(const Context& context, const Cluster& cluster, const Node& node);

/// The taints that k8slab keeps on the node.
std::vector<Taint> taints_of(const Cluster& cluster, const Node& node);
Json to_objects(const std::vector<Taint>& taints);

void wait_for_kubelet_release(const Context& context, const Guest& node, Version release);

}  // namespace k8slab
