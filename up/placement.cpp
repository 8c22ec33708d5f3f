#include "up/placement.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/allocation.h"
#include "core/error.h"
#include "virt/memory_claim.h"
#include "virt/network_xml.h"

namespace k8slab {
namespace {

const NetworkInfo& expect_existing(const Hypervisor& hypervisor, const Network& network) {
  const auto* info = hypervisor.network(network.libvirt_name);
  if (info == nullptr) {
    throw Error(fmt::format("{} has no network named {}", hypervisor.host.uri, network.libvirt_name),
                "`virsh net-list --all` shows those it has. Without `existing`, k8slab makes a network itself.");
  }
  if (!info->dhcp_subnet) {
    throw Error(fmt::format("the network {} has no IPv4 DHCP, so k8slab cannot reserve addresses in it", info->name),
                "For a host bridge, use `mode: bridge` with `bridge`, `cidr` and fixed addresses.");
  }
  return *info;
}

std::vector<Cidr> subnets_in_use(const Hypervisors& hypervisors, const Cluster& cluster) {
  auto used = cluster.kubernetes.pod_subnets;
  std::ranges::copy(cluster.kubernetes.service_subnets, std::back_inserter(used));
  for (const auto& network : cluster.networks) {
    if (!network.subnet_is_open) used.push_back(network.cidr);
  }
  for (const auto& hypervisor : hypervisors) std::ranges::copy(subnets_on(hypervisor), std::back_inserter(used));
  return used;
}

void note_addresses(const Hypervisor& hypervisor, const Instances& own, const Cluster& cluster, const NetworkInfo& info,
                    NetworkFacts& facts) {
  const auto wanted = reservations_of(cluster);
  for (const auto& entry : info.entries) {
    facts.taken.insert(entry.address);
    if (entry.mac && is_entry_of(entry, wanted)) facts.held[*entry.mac] = entry.address;
  }
  for (const auto& lease : list_leases(hypervisor.connection, info.name)) {
    facts.taken.insert(lease.address);
    if (std::ranges::count(wanted, lease.mac, &Reservation::mac) > 0) facts.held.emplace(lease.mac, lease.address);
  }
  const auto vip_on_it = [&](const Mark& mark) {
    const auto vip = node_record(mark).vip;
    return vip && facts.cidr.contains(*vip) ? vip : std::nullopt;
  };
  for (const auto& instance : own) {
    for (const auto& reservation : instance.mark.reservations) {
      if (reservation.network == info.name) facts.held[reservation.mac] = reservation.address;
    }
    if (const auto vip = vip_on_it(instance.mark)) facts.held_vip = vip;
  }
  for (const auto& domain : hypervisor.domains) {
    if (!domain.mark || domain.mark->clone || domain.mark->cluster == cluster.name) continue;
    if (const auto vip = vip_on_it(*domain.mark)) facts.taken.insert(*vip);
  }
}

}  // namespace

HostFacts gather_facts(const Hypervisors& hypervisors, const Instances& own, const Cluster& cluster) {
  HostFacts all;
  auto used = subnets_in_use(hypervisors, cluster);
  for (const auto& network : cluster.networks) {
    if (!network.has_dhcp()) continue;
    NetworkFacts facts{network.cidr, network.gateway};
    bool is_there = false;
    for (const auto& hypervisor : hypervisors) {
      const bool existing = network.mode == NetworkMode::existing;
      const auto* info = existing ? &expect_existing(hypervisor, network) : hypervisor.network(network.libvirt_name);
      if (info == nullptr || !info->dhcp_subnet || !(existing || belongs_to(info->mark, cluster.name))) continue;
      if (!std::exchange(is_there, true) && (existing || network.subnet_is_open))
        facts = {*info->dhcp_subnet, info->gateway};
      note_addresses(hypervisor, own, cluster, *info, facts);
    }
    if (!is_there && network.subnet_is_open) {
      facts.cidr = used.emplace_back(free_subnet(network.libvirt_name, used));
      facts.gateway = facts.cidr.base + 1;
    }
    all[network.name] = facts;
  }
  return all;
}

void place(Hypervisors& hypervisors, const Instances& own, Cluster& cluster) {
  std::map<std::string, std::int64_t> free_memory;
  for (const auto& hypervisor : hypervisors)
    free_memory[hypervisor.host.name] = static_cast<std::int64_t>(unclaimed_memory(hypervisor.connection, 0));
  for (auto& node : cluster.nodes) {
    const auto instance = std::ranges::find_if(own, [&](const Instance& other) { return other.domain == node.domain; });
    if (instance != own.end() && node.host.empty()) node.host = instance->hypervisor->host.name;
    if (!node.host.empty() && (instance == own.end() || instance->power == Power::off)) {
      free_memory[node.host] -= static_cast<std::int64_t>(node.memory);
    }
  }
  spread(cluster.nodes, free_memory);
}

void spread(std::vector<Node>& nodes, std::map<std::string, std::int64_t> free_memory) {
  for (auto& node : nodes) {
    if (!node.host.empty()) continue;
    const auto merit = [&](const auto& host) {
      const auto rivals = std::ranges::count_if(
          nodes, [&](const Node& other) { return other.is_control_plane() && other.host == host.first; });
      return std::pair(node.is_control_plane() ? -rivals : 0, host.second);
    };
    auto& [name, memory] = *std::ranges::max_element(free_memory, {}, merit);
    node.host = name;
    memory -= static_cast<std::int64_t>(node.memory);
  }
}

}  // namespace k8slab
