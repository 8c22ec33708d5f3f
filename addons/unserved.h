#pragma once

#include "addons/manifest.h"
#include "cluster/cluster.h"
#include "kube/client.h"

namespace k8slab {

/// A warning for each claim among the objects that nothing will bind, and one if nothing enforces their policies.
Strings unserved_in(const Objects& objects, const Cluster& cluster, const KubeClient& api);

}  // namespace k8slab
