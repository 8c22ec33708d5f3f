#pragma once

#include <map>
#include <mutex>

#include "core/address.h"
#include "guest/forwarder.h"

namespace k8slab {

/// Finds the way to the guests of one hypervisor.
class Router {
 public:
  /// `jump` is the ssh command that logs in on the hypervisor; empty if there is none.
  explicit Router(Strings jump) : jump_(std::move(jump)) {}

  /// The ssh command to go through; empty where this machine has a route of its own to the address.
  Strings jump_for(Ip address) const;

  /// The guest's own address, or a tunnel that stays open as long as the router.
  Endpoint reach(Ip address, int port);

 private:
  Strings jump_;
  std::mutex mutex_;
  std::map<std::string, Forwarder> tunnels_;
};

}  // namespace k8slab
