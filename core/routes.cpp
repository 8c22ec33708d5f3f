#include "core/routes.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netlink/route/route.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/error.h"
#include "core/handle.h"

namespace k8slab {
namespace {

void check_netlink(int result) {
  if (result < 0) throw Error(fmt::format("cannot read this machine's routes: {}", nl_geterror(result)));
}

Route route_of(rtnl_route* entry) {
  nl_addr* destination = rtnl_route_get_dst(entry);
  Route route{{{rtnl_route_get_family(entry) == AF_INET6}, static_cast<int>(nl_addr_get_prefixlen(destination))}};
  auto& value = route.destination.base.value;
  for (const auto byte :
       std::span(static_cast<unsigned char*>(nl_addr_get_binary_addr(destination)), nl_addr_get_len(destination)))
    value = value << 8 | byte;
  if (rtnl_nexthop* hop = rtnl_route_nexthop_n(entry, 0)) {
    std::array<char, IF_NAMESIZE> name{};
    if_indextoname(rtnl_route_nh_get_ifindex(hop), name.data());
    route.device = name.data();
    route.has_gateway = rtnl_route_nh_get_gateway(hop) != nullptr;
  }
  return route;
}

std::vector<Route> read_routes() {
  const Handle<nl_sock, nl_socket_free> socket(nl_socket_alloc());
  check_netlink(nl_connect(socket.get(), NETLINK_ROUTE));
  nl_cache* cache = nullptr;
  check_netlink(rtnl_route_alloc_cache(socket.get(), AF_UNSPEC, 0, &cache));
  const Handle<nl_cache, nl_cache_free> owner(cache);
  std::vector<Route> routes;
  for (nl_object* object = nl_cache_get_first(cache); object != nullptr; object = nl_cache_get_next(object)) {
    auto* entry = reinterpret_cast<rtnl_route*>(object);
    const int family = rtnl_route_get_family(entry);
    // A VPN that routes by policy keeps its private IPv6 subnets in a table of its own.
    if (family == AF_INET6 || (family == AF_INET && rtnl_route_get_table(entry) == RT_TABLE_MAIN))
      routes.push_back(route_of(entry));
  }
  return routes;
}

}  // namespace

std::vector<Route> local_routes() {
  std::vector<Route> routes = read_routes();
  // VPNs replace the default route by two halves of the address space.
  std::erase_if(routes, [](const Route& route) { return route.destination.prefix < 8; });
  return routes;
}

std::optional<Ip> outward_address() {
  const std::vector<Route> routes = read_routes();
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return std::nullopt;
  const Handle<ifaddrs, freeifaddrs> owner(first);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const auto is_default = [&](const Route& route) {
      return route.device == entry->ifa_name && route.destination.prefix == 0 && !route.destination.base.v6;
    };
    if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET && std::ranges::any_of(routes, is_default))
      return Ip{false, ntohl(reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr.s_addr)};
  }
  return std::nullopt;
}

}  // namespace k8slab
