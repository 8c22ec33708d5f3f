#pragma once

#include <atomic>
#include <mutex>

#include "core/progress.h"
#include "state/hypervisor.h"
#include "state/instance.h"

namespace k8slab {

struct Panic {
  /// The kernel's own line, which has the time since its boot.
  std::string line;
  /// The node has not booted again, and will not by itself.
  bool is_stuck = false;
  /// It is stuck at a breakpoint, early in its boot. The emulator of a QEMU before 8.1 can miss that another CPU has
  /// taken one out, as Linux does whenever it patches its own code. Another boot will most likely work.
  bool is_spurious = false;

  /// As in "lab-cp-0: ...".
  std::string description() const;
};

/// Notices that a guest has died. The domain's events tell most of it. The console tells of a panic in a kernel that
/// has no driver for QEMU's panic device, or has not loaded it yet.
class GuestWatch {
 public:
  /// What a domain that does not run has on its console is from an earlier boot, and is passed over.
  GuestWatch(const Hypervisor& hypervisor, std::string domain, std::string console_volume, Power power);

  /// Keeps it booting. Throws, with `hint`, if the kernel has panicked; and if the domain has stopped. Cheap enough for
  /// any loop.
  void check(Reporter& reporter, const std::string& subject, const std::string& hint = {});
  /// Begins a boot again that went wrong by chance before it wrote anything, with a note on `subject`. Returns false if
  /// the kernel stays stuck in a panic.
  bool keep_booting(Reporter& reporter, const std::string& subject);
  /// The end of the console. Only what is new is read.
  std::string console();

 private:
  std::optional<std::string> false_start() const;

  const Hypervisor& hypervisor_;
  std::string domain_;
  std::string volume_;
  std::mutex mutex_;
  Bytes offset_;
  std::string text_;
  std::optional<Clock::time_point> awaits_seed_since_;
  /// Only one in which the kernel is stuck.
  std::optional<Panic> panic_;
  int spurious_panics_ = 0;
  std::atomic<Clock::time_point> last_read_ = Clock::now();
};

/// The panic that ended a node's present boot or the one before, as far as this console shows one.
std::optional<Panic> panic_in(std::string_view console);
std::optional<Panic> last_panic(const Instance& instance);

/// What to do about a node whose kernel has panicked.
std::string advice_after_panic(const Instance& node);

/// The domain's state and the end of its console, as evidence for an error.
std::string state_and_console(const Instance& instance, const std::function<std::string()>& console);

/// The last bytes of the node's console.
std::string end_of_console(const Instance& instance);

}  // namespace k8slab
