#include "core/routes.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/route.h>
#include <netinet/in.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <sstream>

#include "core/files.h"
#include "core/handle.h"
#include "core/text.h"

namespace k8slab {
namespace {

std::vector<Strings> rows_of(const std::string& table, std::size_t least_columns) {
  std::vector<Strings> rows;
  for (const auto& line : split(table, '\n')) {
    std::istringstream words(line);
    const Strings row{std::istream_iterator<std::string>(words), {}};
    if (row.size() >= least_columns && row[0] != "Iface") rows.push_back(row);
  }
  return rows;
}

std::uint64_t hex(const std::string& text) {
  return parse_unsigned(text, 16).value_or(0);
}

}  // namespace

std::vector<Route> parse_routes(const std::string& ipv4_table, const std::string& ipv6_table) {
  std::vector<Route> routes;
  for (const auto& row : rows_of(ipv4_table, 8)) {
    routes.push_back({{{false, ntohl(hex(row[1]))}, std::popcount(hex(row[7]))}, row[0], hex(row[2]) != 0});
  }
  for (const auto& row : rows_of(ipv6_table, 10)) {
    const __uint128_t value = (__uint128_t{hex(row[0].substr(0, 16))} << 64) | hex(row[0].substr(16));
    routes.push_back({{{true, value}, static_cast<int>(hex(row[1]))}, row[9], (hex(row[8]) & RTF_GATEWAY) != 0});
  }
  // VPNs replace the default route by two halves of the address space.
  std::erase_if(routes, [](const Route& route) { return route.destination.prefix < 8; });
  return routes;
}

std::vector<Route> local_routes() {
  const Path ipv6_table = "/proc/net/ipv6_route";
  return parse_routes(read_file("/proc/net/route"), std::filesystem::exists(ipv6_table) ? read_file(ipv6_table) : "");
}

std::optional<Ip> outward_address() {
  const Strings table = split(read_file("/proc/net/route"), '\n');
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return std::nullopt;
  const Handle<ifaddrs, freeifaddrs> owner(first);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const auto is_default = [&](const std::string& line) {
      return line.starts_with(std::string(entry->ifa_name) + "\t00000000\t");
    };
    if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET && std::ranges::any_of(table, is_default))
      return Ip{false, ntohl(reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr.s_addr)};
  }
  return std::nullopt;
}

}  // namespace k8slab
