#pragma once

#include <thread>

#include "core/host_lock.h"
#include "virt/connection.h"

namespace k8slab {

using Connections = std::vector<const Connection*>;

/// Excludes every other k8slab that uses one of these hypervisors, from whichever machine.
///
/// It is an ephemeral libvirt secret with no value. libvirt allows one for each name and keeps it in memory, so it
/// needs no room on any disk. The holder rewrites it every few seconds. A dead holder's lock is taken at once on its
/// own machine, and elsewhere once it has stood still for 15 seconds. A holder that finds it taken interrupts all its
/// work.
class HypervisorLock {
 public:
  /// Waits for the lock. If that takes more than a moment, `on_wait` is told once who holds it.
  HypervisorLock(Connections connections, std::string name,
                 const std::function<void(const std::string&)>& on_wait = {});
  /// Waits only until it knows whether the holder lives; `is_held` tells the outcome.
  HypervisorLock(Connections connections, std::string name, std::try_to_lock_t /*unused*/);
  HypervisorLock(const HypervisorLock&) = delete;
  HypervisorLock& operator=(const HypervisorLock&) = delete;
  ~HypervisorLock();

  bool is_held() const { return heart_.joinable(); }

 private:
  /// `give_up` gets the holder and whether it has shown a sign of life.
  void acquire(const std::function<bool(const std::string& holder, bool is_alive)>& give_up);
  bool write(const Connection& connection, unsigned beat) const;
  void keep_alive(const std::stop_token& stop);
  void release() const;

  Connections connections_;
  std::string name_;
  std::string uuid_;
  HostLock sign_of_life_;
  bool is_lost_ = false;
  std::jthread heart_;
};

/// Removes the locks that killed commands of this machine have left; with `from_anywhere`, those of other machines too,
/// which takes a wait.
void remove_dead_locks(const Connection& connection, bool from_anywhere);

}  // namespace k8slab
