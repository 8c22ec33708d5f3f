#include "core/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>

#include "core/text.h"

namespace k8slab {
namespace {

__uint128_t host_mask(int host_bits) {
  return host_bits == 128 ? ~__uint128_t{0} : (__uint128_t{1} << host_bits) - 1;
}

}  // namespace

std::optional<Ip> Ip::parse(std::string_view text) {
  Ip address{.v6 = contains(text, ":")};
  std::array<std::uint8_t, 16> bytes{};
  if (inet_pton(address.v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1) return std::nullopt;
  for (int i = 0; i < address.bits() / 8; ++i) address.value = (address.value << 8) | bytes[i];
  return address;
}

std::string Ip::str() const {
  std::array<std::uint8_t, 16> bytes{};
  for (int i = 0; i < bits() / 8; ++i) bytes[i] = static_cast<std::uint8_t>(value >> (bits() - 8 * (i + 1)));
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(v6 ? AF_INET6 : AF_INET, bytes.data(), text.data(), text.size());
}

std::optional<Cidr> Cidr::parse(std::string_view text) {
  const auto parts = split(text, '/');
  if (parts.size() != 2) return std::nullopt;
  const auto address = Ip::parse(parts[0]);
  const auto length = parse_unsigned(parts[1]);
  if (!address || !length || *length > static_cast<unsigned>(address->bits())) return std::nullopt;
  return around(*address, static_cast<int>(*length));
}

Cidr Cidr::around(Ip address, int prefix) {
  return {{address.v6, address.value & ~host_mask(address.bits() - prefix)}, prefix};
}

std::string Cidr::str() const {
  return fmt::format("{}/{}", base.str(), prefix);
}

Ip Cidr::last() const {
  return base + host_mask(base.bits() - prefix);
}

std::optional<Mac> Mac::parse(std::string_view text) {
  const auto parts = split(text, contains(text, "-") ? '-' : ':');
  if (parts.size() != 6) return std::nullopt;
  Mac mac;
  for (const auto& part : parts) {
    const auto byte = parse_unsigned(part, 16);
    if (!byte || part.size() != 2) return std::nullopt;
    mac.value = (mac.value << 8) | *byte;
  }
  return mac;
}

std::string Mac::str() const {
  Strings bytes;
  for (int shift = 40; shift >= 0; shift -= 8) bytes.push_back(fmt::format("{:02x}", (value >> shift) & 0xff));
  return join(bytes, ":");
}

}  // namespace k8slab
