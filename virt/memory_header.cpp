#include "virt/memory_header.h"

#include <cstdint>
#include <cstring>

#include "core/units.h"

namespace k8slab {
namespace {

constexpr std::size_t version_field = 16;
constexpr std::size_t room_field = 20;
constexpr std::size_t cookie_field = 32;

/// In the hypervisor's byte order, which is little-endian on both architectures.
std::uint32_t header_field(std::string_view header, std::size_t offset) {
  std::uint32_t value = 0;
  std::memcpy(&value, &header[offset], sizeof value);
  return value;
}

}  // namespace

std::optional<std::size_t> memory_header_size(std::string_view fields) {
  if (fields.size() < memory_fields_size || !fields.starts_with(memory_magic) ||
      header_field(fields, version_field) != 2 || header_field(fields, room_field) > 16 * MiB)
    return std::nullopt;
  return memory_fields_size + header_field(fields, room_field);
}

std::optional<std::string> with_domain_xml(std::string_view header, const std::string& xml) {
  if (memory_header_size(header) != header.size()) return std::nullopt;
  const std::string_view room = header.substr(memory_fields_size);
  const std::uint32_t cookie_offset = header_field(header, cookie_field);
  if (cookie_offset > room.size()) return std::nullopt;

  std::string rewritten = std::string(header.substr(0, memory_fields_size)) + xml + '\0';
  if (cookie_offset != 0) {
    const auto moved = static_cast<std::uint32_t>(xml.size() + 1);
    std::memcpy(&rewritten[cookie_field], &moved, sizeof moved);
    const std::string_view cookie = room.substr(cookie_offset);
    rewritten.append(cookie.substr(0, cookie.find('\0'))).push_back('\0');
  }
  if (rewritten.size() > header.size()) return std::nullopt;
  rewritten.resize(header.size());
  return rewritten;
}

}  // namespace k8slab
