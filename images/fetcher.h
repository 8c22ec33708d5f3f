#pragma once

#include <mutex>

#include "images/disk_image.h"
#include "images/registry.h"

namespace k8slab {

/// Gets what one cluster needs, from the cache if it can. Any thread may call it.
class Fetcher {
 public:
  Fetcher(Cache cache, const Cluster& cluster, std::string arch, Reporter& reporter);

  Blob file(const Source& source);
  DiskImage disk_image(const Source& source);
  ContainerImage container_image(const std::string& reference);

  const Cache& cache() const { return cache_; }
  Reporter& reporter() const { return reporter_; }
  /// Each URL and container image that was asked for so far, by name.
  std::vector<Download> fetched();

 private:
  Blob local_file(const Path& path, const std::string& sha256) const;
  Blob remote_file(const std::string& origin, const std::string& checksums, const std::string& sha256) const;
  std::string pinned(const std::string& name) const;
  void record(const Download& download);

  Cache cache_;
  StringMap mirrors_;
  StringMap pinned_;
  std::string arch_;
  Reporter& reporter_;
  std::mutex mutex_;
  std::map<std::string, Download> fetched_;
};

}  // namespace k8slab
