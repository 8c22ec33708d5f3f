#pragma once

#include "cluster/cluster_file.h"
#include "core/progress.h"
#include "plan/changes.h"
#include "snapshots/restore.h"

namespace k8slab {

struct UpOptions {
  std::optional<Duration> timeout;
  Strings rebuild;
  bool write_lock = false;
  /// If set, the cluster first returns to this snapshot.
  std::string snapshot;
  Confirm confirm;
  /// See `Lifetime`.
  std::string runner;
};

struct UpResult {
  /// As `describe` gives it.
  Json cluster;
  Changes changes;
  std::vector<Phases::Timing> phases;
  /// The API is reached only through the hypervisor.
  bool tunnelled = false;
};

/// Makes the cluster match the file, and returns when it is Ready.
UpResult up(const ClusterFile& file, const UpOptions& options, Reporter& reporter);

/// What `up` would do. Changes nothing.
UpResult plan_up(const ClusterFile& file, const UpOptions& options, Reporter& reporter);

}  // namespace k8slab
