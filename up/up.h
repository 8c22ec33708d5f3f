#pragma once

#include "cluster/cluster_file.h"
#include "core/progress.h"
#include "plan/changes.h"
#include "plan/executor.h"

namespace k8slab {

/// A goal as the user gives it.
struct Request {
  /// A clone is to be where its snapshot is. With a file, any other cluster is where that says.
  Target target;
  Start start;
  std::optional<ClusterFile> file;
  Strings rebuild;
  bool writes_lock = false;
  bool accepts_cloud_init_errors = false;
  /// `k8slab run` takes the cluster down afterwards.
  bool is_for_a_job = false;
  std::optional<Duration> timeout;
  Confirm confirm;
};

struct UpResult {
  /// As `describe` gives it.
  Json cluster;
  Changes changes;
  std::vector<Phases::Timing> phases;
  /// The API is reached only through the hypervisor.
  bool tunnelled = false;
  /// Only from `plan_up`: the images of each of the user's add-ons that would be applied.
  std::map<std::string, Strings> images;
};

/// Returns when the cluster is Ready. `reached` tells how far it came, also after a failure.
UpResult up(const Request& request, Reporter& reporter, Reached& reached);
UpResult up(const Request& request, Reporter& reporter);

/// What `up` would do. Changes nothing.
UpResult plan_up(const Request& request, Reporter& reporter);

}  // namespace k8slab
