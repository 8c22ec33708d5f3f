#pragma once

#include "kube/client.h"

namespace k8slab {

std::string node_path(const std::string& node);

/// Cordons the node and evicts its pods, honouring disruption budgets. DaemonSet and static pods stay.
void drain(const KubeClient& api, const std::string& node, Duration timeout);

/// Undoes the cordon of `drain`, but not one that the user had set.
void undrain(const KubeClient& api, const std::string& node);

}  // namespace k8slab
