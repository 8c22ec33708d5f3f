#pragma once

#include "cluster/lock_file.h"
#include "up/supplies.h"

namespace k8slab {

/// What the steps of a cluster file need beside its plan: keys and downloads.
struct FileMeans {
  /// The cluster's, which its marks and its folder are to have.
  std::string id;
  Lifetime lifetime;
  Secrets secrets;
  std::unique_ptr<Bootstrapper> bootstrapper;
  std::optional<Fetcher> fetcher;
  Supplies supplies;
  /// For `--lock`: the cluster file, and what is to be pinned beside it.
  std::optional<std::pair<Path, Lock>> pins;
};

}  // namespace k8slab
