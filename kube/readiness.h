#pragma once

#include "core/tasks.h"
#include "kube/client.h"

namespace k8slab {

/// Why the condition is not True, or nothing if it is.
Pending unmet_condition(const Json& object, const std::string& type);

/// Why the object is not ready. One of an unknown kind is judged by `observedGeneration` and a Ready condition, if it
/// has them.
Pending unready(const Json& object);

/// Why the API's status of a pod may be from an earlier boot of its node: it calls a container running that is not
/// among `running_pods`, which is what that node's kubelet finds in its runtime.
Pending stale_status(const Json& pod, const Json& running_pods);

/// Whether a pod that has run is about to be started again, and is not failing to.
bool is_coming_back(const Json& pod);

/// Why too few of a workload's own pods are Ready. Its status is old for as long as the controller manager is away.
Pending too_few_ready(const Json& workload, const Json& pods);

/// Why a Service with these EndpointSlices does not lead to Ready pods alone, if it leads anywhere.
Pending stale_endpoints(const Json& slices, const Json& pods);

}  // namespace k8slab
