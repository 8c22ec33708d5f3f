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

inline bool is_all_zeros(std::string_view bytes) {
  // Comparing it with itself is many times faster than a loop over its bytes.
  return bytes.empty() || (bytes.front() == '\0' && bytes.substr(1) == bytes.substr(0, bytes.size() - 1));
}

}  // namespace k8slab
