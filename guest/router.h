#pragma once

#include <map>
#include <mutex>

#include "core/routes.h"
#include "guest/forwarder.h"

namespace k8slab {

/// A subnet whose gateway is the hypervisor.
struct GuestSubnet {
  Cidr cidr;
  /// The hypervisor lets packets from outside into it.
  bool is_routed = false;
};

/// Whether one of this machine's routes leads to a remote hypervisor's guest, rather than to a namesake of its address.
bool is_reached_directly(Ip address, const std::vector<Route>& routes, const std::vector<GuestSubnet>& subnets);

/// Finds the way to the guests of one hypervisor.
class Router {
 public:
  /// `jump` is the ssh command that logs in on the hypervisor; empty if there is none.
  explicit Router(Strings jump) : jump_(std::move(jump)) {}

  /// No other thread may be using the router.
  void set_subnets(std::vector<GuestSubnet> subnets) { subnets_ = std::move(subnets); }
  /// The ssh command to go through; empty where this machine has a route of its own to the address.
  Strings jump_for(Ip address) const;

  /// The guest's own address, or a tunnel that stays open as long as the router.
  Endpoint reach(Ip address, int port);

 private:
  Strings jump_;
  std::vector<GuestSubnet> subnets_;
  std::mutex mutex_;
  std::map<std::string, Forwarder> tunnels_;
};

}  // namespace k8slab
