#pragma once

#include <set>

#include "cluster/cluster.h"

namespace k8slab {

std::vector<Cidr> subnets_of(const Network& network);

/// Every subnet of the cluster's pods, services and networks.
std::vector<Cidr> subnets_of(const Cluster& cluster);

/// A private /24 that overlaps none of `used`. The search starts at a place that depends on the name alone.
Cidr free_subnet(const std::string& name, const std::vector<Cidr>& used);

/// Where clones get their subnets: a range that is set aside for tests, and that no real network has.
Cidr clone_range();
/// As `free_subnet`, but in that range for as long as it has room.
Cidr free_clone_subnet(const std::string& name, const std::vector<Cidr>& used);

/// The name of a network's bridge, where the file gives none.
std::string generated_bridge(const std::string& libvirt_name);

/// Hands out the addresses of one network.
class AddressPlan {
 public:
  explicit AddressPlan(const Network& network);

  /// Keeps a range from being handed out, and from being claimed.
  void reserve(IpRange range, const std::string& owner);
  /// Keeps an address from being handed out; the file may still claim it.
  void avoid(Ip address) { avoided_.insert(address); }
  /// Takes the address, or says who or what stands in the way.
  std::optional<std::string> claim(Ip address, const std::string& owner);
  /// Takes the address unless it is spoken for.
  bool offer(Ip address, const std::string& owner);
  /// Takes the highest free address.
  std::optional<Ip> claim_any(const std::string& owner);

  /// Where a group's addresses count up from. Group 0 is the control plane. Each further group starts in the middle
  /// of the largest gap, so that neither growing a group nor appending one moves any node.
  IpRange block(std::size_t group, std::size_t group_count) const;

 private:
  Cidr subnet_;
  std::vector<std::pair<IpRange, std::string>> owners_;
  std::set<Ip> avoided_;
};

/// A MAC that depends on the text alone, and is not yet in `used`.
Mac derive_mac(const std::string& text, const std::map<Mac, std::string>& used);

/// That of the interface which a node gains in a clone, from that of its first.
Mac access_mac(Mac first);

}  // namespace k8slab
