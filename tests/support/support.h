#pragma once

#include <gmock/gmock.h>

#include "cluster/cluster_file.h"

namespace k8slab {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The cluster that this text describes, as if it were cluster.yaml in `folder`.
Cluster cluster_from(const std::string& text, const Path& folder = "/nonexistent");

/// The message, the log tail and the hint of the error that the work throws; "no error" if it throws none.
std::string error_of(const std::function<void()>& work);

}  // namespace k8slab
