#pragma once

#include "images/cache.h"

namespace k8slab {

/// What a cluster file needs, packed for a machine with no internet.
struct Bundle {
  std::string arch;
  std::vector<Download> downloads;
};

void save_bundle(const Cache& cache, const Bundle& bundle, const Path& file);

/// Checks every part against its digest. From then on, the bundle's names are answered from the cache.
Bundle load_bundle(const Cache& cache, const Path& file);

std::optional<std::string> bundled_digest(const Cache& cache, const std::string& name, const std::string& arch);

}  // namespace k8slab
