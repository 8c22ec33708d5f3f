#include "cluster/vm.h"

#include <fmt/format.h>

#include <regex>

namespace k8slab {

std::optional<HostDevice> HostDevice::parse(const std::string& text) {
  static const std::regex pci("(?:([0-9a-f]{4}):)?([0-9a-f]{2}):([01][0-9a-f])\\.([0-7])");
  static const std::regex usb("([0-9a-f]{4}):([0-9a-f]{4})");
  const std::string typed = lower(text);
  std::smatch parts;
  if (std::regex_match(typed, parts, usb)) return HostDevice{Bus::usb, {parts[1], parts[2]}};
  if (!std::regex_match(typed, parts, pci)) return std::nullopt;
  return HostDevice{Bus::pci, {parts[1].matched ? parts.str(1) : "0000", parts[2], parts[3], parts[4]}};
}

std::string HostDevice::str() const {
  return bus == Bus::usb ? join(numbers, ":")
                         : fmt::format("{}:{}:{}.{}", numbers[0], numbers[1], numbers[2], numbers[3]);
}

}  // namespace k8slab
