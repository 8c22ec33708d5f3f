#include "guest/router.h"

#include <algorithm>

namespace k8slab {

bool is_reached_directly(Ip address, const std::vector<Route>& routes, const std::vector<GuestSubnet>& subnets) {
  const auto subnet = std::ranges::find_if(subnets, [&](const auto& it) { return it.cidr.contains(address); });
  const Route* best = nullptr;
  for (const auto& route : routes) {
    if (route.destination.contains(address) && (best == nullptr || route.destination.prefix > best->destination.prefix))
      best = &route;
  }
  if (best == nullptr || best->destination.prefix < 16) return false;
  // A subnet behind the hypervisor cannot be on a link of this machine's.
  return subnet == subnets.end() || (subnet->is_routed && best->has_gateway);
}

Strings Router::jump_for(Ip address) const {
  return jump_.empty() || is_reached_directly(address, local_routes(), subnets_) ? Strings() : jump_;
}

Endpoint Router::reach(Ip address, int port) {
  Endpoint target{address.str(), port};
  const Strings jump = jump_for(address);
  if (jump.empty()) return target;
  const std::scoped_lock lock(mutex_);
  if (!tunnels_.contains(target.str())) tunnels_.try_emplace(target.str(), Listener({"127.0.0.1", 0}), target, jump);
  return tunnels_.at(target.str()).local();
}

}  // namespace k8slab
