#pragma once

#include "operations/cloning.h"

namespace k8slab {

/// A cluster that lives for as long as some work is done with it.
struct Job {
  ClusterFile file;
  Target target;
  /// If set, the cluster starts from this snapshot and keeps its snapshots afterwards.
  std::string snapshot;
  Path logs;
  bool keep_on_failure = false;
  std::optional<Duration> timeout;
  /// If set, the cluster is this clone, and `file` plays no part.
  std::optional<CloneRequest> clone;
};

/// Returns the work's exit code.
int run_job(const Job& job, Reporter& reporter, const std::function<int(const ExistingCluster&)>& work);

/// Runs the command with the cluster's client files in its environment, and returns its exit code.
int run_against(const ExistingCluster& cluster, const Strings& command, Reporter& reporter);

}  // namespace k8slab
