#pragma once

#include <functional>
#include <mutex>
#include <string>

namespace k8slab {

/// Excludes every other k8slab in this network namespace, whoever runs it. The kernel releases it if the holder dies.
class HostLock {
 public:
  /// Waits for the lock, and calls `on_wait` once if that takes more than a moment.
  explicit HostLock(const std::string& name, const std::function<void()>& on_wait = {});
  /// Does not wait; `is_held` tells the outcome.
  HostLock(const std::string& name, std::try_to_lock_t /*unused*/);
  HostLock(const HostLock&) = delete;
  HostLock& operator=(const HostLock&) = delete;
  ~HostLock();

  bool is_held() const { return is_held_; }

 private:
  bool try_lock(const std::string& name);

  int socket_ = -1;
  bool is_held_ = false;
};

/// Names the processes that see each other's `HostLock`s: those of one machine and network namespace.
std::string host_lock_scope();

}  // namespace k8slab
