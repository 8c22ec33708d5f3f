#pragma once

#include "core/progress.h"
#include "doctor/doctor.h"

namespace k8slab {

/// Brings up two nodes under a name of their own, with the image, versions, CNI, mirrors and first host of `model`.
/// Tries their pod network, a Service and DNS, and takes them down. If anything fails, their logs are left in `logs`.
std::vector<Finding> run_trial(const Cluster& model, const Path& logs, std::optional<Duration> timeout,
                               Reporter& reporter);

}  // namespace k8slab
