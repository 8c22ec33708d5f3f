#pragma once

#include "core/tasks.h"
#include "up/supplies.h"
#include "up/up.h"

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
  /// Writes the lock file, if that was asked for.
  Task write_pins;
  FillCache fill_cache;
};

}  // namespace k8slab
