#pragma once

#include "cluster/cluster_file.h"
#include "core/progress.h"
#include "plan/changes.h"
#include "plan/executor.h"

namespace k8slab {

/// Saves the cluster, with these notes for a journal.
using FillCache = std::function<void(ExistingCluster&, const Json& notes)>;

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
  /// How long to wait for other clusters to free the memory that this one needs.
  Duration patience_for_memory{};
  Confirm confirm;
  /// Nothing to go by the file.
  std::optional<bool> uses_cache;
  /// Where the cache also keeps its entries as files; empty for nowhere.
  Path cache_folder;
  /// Set by `CacheUse`.
  FillCache fill_cache;
  /// The clone is of the snapshot in this file, which `start` does not name yet.
  Path export_file;
};

struct UpResult {
  /// As `describe` gives it.
  Json cluster;
  Changes changes;
  std::vector<Phases::Timing> phases;
  /// The API is reached only through the hypervisor.
  bool tunnelled = false;
  /// Otherwise only its API was waited for.
  bool is_ready = false;
  bool is_from_cache = false;
  /// Only from `plan_up`: the images of each of the user's add-ons that would be applied.
  std::map<std::string, Strings> images;
};

/// Returns when the cluster is Ready. `reached` tells how far it came, also after a failure.
UpResult up(const Request& request, Reporter& reporter, Reached& reached);
UpResult up(const Request& request, Reporter& reporter);

/// What `up` would do. Changes nothing.
UpResult plan_up(const Request& request, Reporter& reporter);

}  // namespace k8slab
