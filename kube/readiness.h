#pragma once

#include "core/tasks.h"
#include "kube/client.h"

namespace k8slab {

/// Why the condition is not True, or nothing if it is.
Pending unmet_condition(const Json& object, const std::string& type);

/// Why a Node, workload, Job, CRD or APIService is not ready. Objects of other kinds always are.
Pending unready(const Json& object);

/// Waits for the object at `path` to exist and be ready. A failure has a diagnosis as its evidence.
void wait_until_ready(const KubeClient& api, const std::string& what, const std::string& path, Duration timeout,
                      const Pending& if_absent = "it does not exist yet");

}  // namespace k8slab
