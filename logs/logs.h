#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

struct CollectedLogs {
  Strings files;
  /// What could not be had, with the reason.
  Strings missing;
};

inline std::string default_logs_file(const std::string& cluster) {
  return cluster + "-logs.tar.gz";
}

/// Writes a gzipped tar of whatever can be had of the cluster, in any state, with its secrets taken out.
CollectedLogs collect_logs(const ExistingCluster& cluster, const Path& output, std::optional<Duration> timeout,
                           Reporter& reporter);

}  // namespace k8slab
