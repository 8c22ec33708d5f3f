#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

struct CollectedLogs {
  Strings files;
  /// What could not be had, with the reason.
  Strings missing;
};

struct WantedLogs {
  Path archive;
  /// Absolute paths on the nodes, which may be folders or patterns.
  Strings node_files;
  /// For any one request.
  std::optional<Duration> timeout;
  /// For all of them. What has not come by then is missing.
  std::optional<Duration> budget;
  /// What a job's command has printed.
  std::optional<std::string> command_output;
};

inline std::string default_logs_file(const std::string& cluster) {
  return cluster + "-logs.tar.gz";
}

/// Throws unless each can be one of `node_files`.
void check_node_files(const Strings& paths);

/// Writes a gzipped tar of whatever can be had of the cluster, in any state, with its secrets taken out.
CollectedLogs collect_logs(const ExistingCluster& cluster, const WantedLogs& wanted, Reporter& reporter);

}  // namespace k8slab
