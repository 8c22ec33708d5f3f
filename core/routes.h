#pragma once

#include <string>
#include <vector>

#include "core/address.h"

namespace k8slab {

struct Route {
  Cidr destination;
  std::string device;
  /// False where the destination is on the device's own link.
  bool has_gateway = false;
};

/// This machine's routes, without those that only say "everything else goes here".
std::vector<Route> local_routes();

/// This machine's IPv4 address on the interface that has the default route.
std::optional<Ip> outward_address();

}  // namespace k8slab
