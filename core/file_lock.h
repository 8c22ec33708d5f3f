#pragma once

#include "core/files.h"

namespace k8slab {

/// Excludes other threads and processes. The kernel releases it if the holder dies.
class FileLock {
 public:
  /// Waits for the lock; `on_wait` is told the holder's process id, once, if there is one.
  explicit FileLock(Path path, const std::function<void(const std::string&)>& on_wait = {});
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  Path path_;
  std::optional<File> file_;
};

}  // namespace k8slab
