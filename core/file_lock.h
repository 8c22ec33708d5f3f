#pragma once

#include "core/files.h"

namespace k8slab {

/// Excludes other threads and processes. The kernel releases it if the holder dies.
class FileLock {
 public:
  /// Waits for the lock.
  explicit FileLock(Path path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  Path path_;
  std::optional<File> file_;
};

}  // namespace k8slab
