#pragma once

#include "core/tasks.h"
#include "kube/client.h"

namespace k8slab {

/// Why the condition is not True, or nothing if it is.
Pending unmet_condition(const Json& object, const std::string& type);

/// Why a Node, workload, Job, CRD or APIService is not ready. Objects of other kinds always are.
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

/// Waits for the object at `path` to exist and be ready. A failure has a diagnosis as its evidence.
void wait_until_ready(const KubeClient& api, const std::string& what, const std::string& path, Duration timeout,
                      const Pending& if_absent = "it does not exist yet");

}  // namespace k8slab
