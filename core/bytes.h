#pragma once

#include <cstdint>
#include <string_view>

namespace k8slab {

/// The number in these bytes. Those that lie past the end count as missing.
inline std::uint64_t big_endian(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  for (const char byte : bytes.substr(std::min(offset, bytes.size()), size))
    value = (value << 8) | static_cast<unsigned char>(byte);
  return value;
}

}  // namespace k8slab
