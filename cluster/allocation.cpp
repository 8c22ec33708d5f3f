#include "cluster/allocation.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/digest.h"
#include "core/error.h"

namespace k8slab {
namespace {

/// 0, 1/2, 1/4, 3/4, 1/8 and so on, of `span`.
__uint128_t bisected(std::size_t position, __uint128_t span) {
  __uint128_t offset = 0;
  for (; position > 0; position /= 2) {
    span /= 2;
    offset += position % 2 * span;
  }
  return offset;
}

/// A /24 of the /16 that starts here.
std::optional<Cidr> free_subnet_in(Ip base, const std::string& name, const std::vector<Cidr>& used) {
  for (std::uint64_t step = 0; step < 256; ++step) {
    const Cidr subnet{base + __uint128_t{(stable_hash(name) + step) % 256} * 256, 24};
    if (std::ranges::none_of(used, [&](const Cidr& other) { return other.overlaps(subnet); })) return subnet;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Cidr> subnets_of(const Network& network) {
  return network.cidr6 ? std::vector{network.cidr, *network.cidr6} : std::vector{network.cidr};
}

std::vector<Cidr> subnets_of(const Cluster& cluster) {
  auto subnets = cluster.kubernetes.pod_subnets;
  std::ranges::copy(cluster.kubernetes.service_subnets, std::back_inserter(subnets));
  for (const auto& network : cluster.networks) std::ranges::copy(subnets_of(network), std::back_inserter(subnets));
  return subnets;
}

Cidr free_subnet(const std::string& name, const std::vector<Cidr>& used) {
  for (const char* range : {"10.77.0.0", "172.29.0.0", "192.168.0.0"}) {
    if (const auto subnet = free_subnet_in(*Ip::parse(range), name, used)) return *subnet;
  }
  throw Error("no /24 is free in 10.77.0.0/16, 172.29.0.0/16 or 192.168.0.0/16", "Give the network a cidr.");
}

Cidr clone_range() {
  return *Cidr::parse("198.19.0.0/16");
}

Cidr free_clone_subnet(const std::string& name, const std::vector<Cidr>& used) {
  const auto subnet = free_subnet_in(clone_range().base, name, used);
  return subnet ? *subnet : free_subnet(name, used);
}

std::string generated_bridge(const std::string& libvirt_name) {
  return "k8slab" + sha256(libvirt_name).substr(0, 8);
}

AddressPlan::AddressPlan(const Network& network) : subnet_(network.cidr) {
  reserve({subnet_.base, subnet_.base}, "the subnet itself");
  reserve({subnet_.last(), subnet_.last()}, "the subnet's broadcasts");
  reserve({network.gateway, network.gateway}, "the gateway");
  if (network.dhcp) reserve(*network.dhcp, "the DHCP range");
}

void AddressPlan::reserve(IpRange range, const std::string& owner) {
  owners_.emplace_back(range, owner);
}

std::optional<std::string> AddressPlan::claim(Ip address, const std::string& owner) {
  if (!subnet_.contains(address)) return fmt::format("{}, for {}, is outside {}", address.str(), owner, subnet_.str());
  for (const auto& [range, other] : owners_) {
    if (range.contains(address)) return fmt::format("{} is given to both {} and {}", address.str(), other, owner);
  }
  reserve({address, address}, owner);
  return std::nullopt;
}

bool AddressPlan::offer(Ip address, const std::string& owner) {
  return !avoided_.contains(address) && !claim(address, owner);
}

std::optional<Ip> AddressPlan::claim_any(const std::string& owner) {
  for (Ip address = subnet_.last(); address > subnet_.base; --address.value) {
    const auto held = std::ranges::find_if(owners_, [&](const auto& entry) { return entry.first.contains(address); });
    if (held == owners_.end() && offer(address, owner)) return address;
    if (held != owners_.end()) address = std::max(held->first.first, subnet_.base + 1);
  }
  return std::nullopt;
}

IpRange AddressPlan::block(std::size_t group, std::size_t group_count) const {
  const __uint128_t size = subnet_.offset_of(subnet_.last());
  const __uint128_t control_planes = size > 32 ? 10 : 3;
  const __uint128_t others = size > 32 ? 20 : 6;
  if (group == 0) return {subnet_.base + control_planes, subnet_.base + (others - 1)};

  // On a roomy subnet, groups start at multiples of ten.
  const auto start = [&](std::size_t which) {
    const auto offset = others + bisected(which - 1, size - others);
    return size > 128 ? offset / 10 * 10 : offset;
  };
  __uint128_t end = size;
  for (std::size_t other = 1; other < group_count; ++other) {
    if (start(other) > start(group)) end = std::min(end, start(other));
  }
  return {subnet_.base + start(group), subnet_.base + (end - 1)};
}

Mac derive_mac(const std::string& text, const std::map<Mac, std::string>& used) {
  constexpr std::uint64_t qemu_prefix = 0x525400'000000;
  for (std::string seed = text;; seed += "+") {
    const Mac mac{qemu_prefix | (stable_hash(seed) & 0xffffff)};
    if (!used.contains(mac)) return mac;
  }
}

Mac access_mac(Mac first) {
  return {first.value ^ 0x040000'000000};
}

}  // namespace k8slab
