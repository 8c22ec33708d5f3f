#include "guest/router.h"

#include <algorithm>

#include "core/routes.h"

namespace k8slab {

Strings Router::jump_for(Ip address) const {
  const auto leads_there = [&](const Route& route) {
    return route.destination.contains(address) && route.destination.prefix >= 16;
  };
  return jump_.empty() || std::ranges::any_of(local_routes(), leads_there) ? Strings() : jump_;
}

Endpoint Router::reach(Ip address, int port) {
  Endpoint target{address.str(), port};
  const Strings jump = jump_for(address);
  if (jump.empty()) return target;
  const std::scoped_lock lock(mutex_);
  return tunnels_.try_emplace(target.str(), Endpoint{"127.0.0.1", 0}, target, jump).first->second.local();
}

}  // namespace k8slab
