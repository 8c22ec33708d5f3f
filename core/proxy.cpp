#include "core/proxy.h"

#include "core/address.h"
#include "core/text.h"

namespace k8slab {

std::string no_proxy_for_curl(const std::string& list, const std::string& host, const std::string& port) {
  Strings hosts{"localhost", "127.0.0.0/8", "::1"};
  for (const auto& item : split(replace_all(lower(list), " ", ","), ',')) {
    std::string entry = trim(item);
    if (entry == "*") return entry;
    if (const auto colon = entry.rfind(':');
        colon != std::string::npos && !Ip::parse(entry) && !Cidr::parse(entry) && !entry.ends_with(']')) {
      if (entry.substr(colon + 1) != port) continue;
      entry.erase(colon);
    }
    std::erase_if(entry, [](char letter) { return letter == '[' || letter == ']'; });
    // To libcurl, a domain also stands for the host of that name.
    if (entry == "*." + lower(host)) continue;
    if (entry.starts_with("*.")) entry.erase(0, 1);
    if (!entry.empty()) hosts.push_back(entry);
  }
  return join(hosts, ",");
}

}  // namespace k8slab
