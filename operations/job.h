#pragma once

#include "lifecycle/lab.h"
#include "lifecycle/up.h"

namespace k8slab {

/// A command, and a cluster that lives for as long as it runs.
struct Job {
  ClusterFile file;
  Target target;
  Strings command;
  /// If set, the cluster starts from this snapshot and keeps its snapshots afterwards.
  std::string snapshot;
  Path logs;
  bool keep_on_failure = false;
  std::optional<Duration> timeout;
};

/// Returns the command's exit code.
int run_job(const Job& job, Reporter& reporter);

}  // namespace k8slab
