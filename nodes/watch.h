#pragma once

#include <atomic>
#include <mutex>

#include "state/hypervisor.h"

namespace k8slab {

/// Notices that a guest has died. The domain's events tell most of it. The console tells of a panic in a kernel that
/// has no driver for QEMU's panic device, or has not loaded it yet.
class GuestWatch {
 public:
  /// What a domain that does not run has on its console is from an earlier boot, and is passed over.
  GuestWatch(const Hypervisor& hypervisor, std::string domain, std::string console_volume, Power power);

  /// Throws, with `hint`, if the kernel has panicked; and if the domain has stopped. Cheap enough for any loop.
  void check(const std::string& hint = {});
  /// True once for each boot at which Talos waits without end for its seed. Two of its parts read that, and one that
  /// begins just as the other ends is never told of the disk. Nothing has been written by then.
  bool has_missed_its_seed();
  /// The end of the console. Only what is new is read.
  std::string console();

 private:
  const Hypervisor& hypervisor_;
  std::string domain_;
  std::string volume_;
  std::mutex mutex_;
  Bytes offset_;
  std::string text_;
  std::optional<Clock::time_point> awaits_seed_since_;
  std::atomic<bool> ends_in_panic_ = false;
  std::atomic<Clock::time_point> last_read_ = Clock::now();
};

}  // namespace k8slab
