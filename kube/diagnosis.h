#pragma once

#include "kube/client.h"

namespace k8slab {

/// Those of its init containers too.
Json container_statuses(const Json& pod);

/// Why an object is not ready: every pod that is in trouble and, for a workload in a namespace, its warning events and
/// the end of its log. The workload itself may be gone. What cannot be read is said, and not thrown.
std::string diagnose(const KubeClient& api, const std::string& space, const std::string& name);

}  // namespace k8slab
