#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace k8slab {

/// An IPv4 or IPv6 address.
struct Ip {
  bool v6 = false;
  __uint128_t value = 0;

  static std::optional<Ip> parse(std::string_view text);
  std::string str() const;
  int bits() const { return v6 ? 128 : 32; }
  Ip operator+(__uint128_t offset) const { return {v6, value + offset}; }
  auto operator<=>(const Ip&) const = default;
};

struct Cidr {
  Ip base;
  int prefix = 0;

  /// Host bits are dropped, so 10.0.0.4/16 reads as 10.0.0.0/16.
  static std::optional<Cidr> parse(std::string_view text);
  static Cidr around(Ip address, int prefix);
  std::string str() const;
  Ip last() const;
  __uint128_t offset_of(Ip address) const { return address.value - base.value; }
  bool contains(Ip address) const { return base <= address && address <= last(); }
  bool overlaps(const Cidr& other) const { return contains(other.base) || other.contains(base); }
  auto operator<=>(const Cidr&) const = default;
};

struct IpRange {
  Ip first;
  Ip last;

  bool contains(Ip address) const { return first <= address && address <= last; }
};

struct Mac {
  std::uint64_t value = 0;

  /// Reads six pairs of hex digits, separated by colons or hyphens.
  static std::optional<Mac> parse(std::string_view text);
  std::string str() const;
  bool is_multicast() const { return ((value >> 40) & 1) != 0; }
  auto operator<=>(const Mac&) const = default;
};

}  // namespace k8slab
