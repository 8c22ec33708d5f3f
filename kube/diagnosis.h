#pragma once

#include "kube/client.h"

namespace k8slab {

/// Those of its init containers too.
Json container_statuses(const Json& pod);

/// The state and the restarts of one pod that holds the workload back, and the last line of its log; as far as they
/// can be read. With no `name`, any pod in the namespace counts.
Strings pod_in_the_way(const KubeClient& api, const std::string& space, const std::string& name);

/// Why an object is not ready: every pod that is in trouble and, for a workload in a namespace, its warning events and
/// the end of its log. The workload itself may be gone. What cannot be read is said, and not thrown.
std::string diagnose(const KubeClient& client, const std::string& space, const std::string& name);

}  // namespace k8slab
