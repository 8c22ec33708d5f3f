#include "lifecycle/survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/allocation.h"
#include "core/error.h"
#include "virt/network_xml.h"

namespace k8slab {
namespace {

const NetworkInfo& expect_existing(const Site& site, const Network& network) {
  const auto* info = site.network(network.libvirt_name);
  if (info == nullptr) {
    throw Error(fmt::format("{} has no network named {}", site.host.uri, network.libvirt_name),
                "`virsh net-list --all` shows those it has. Without `existing`, k8slab makes a network itself.");
  }
  if (!info->dhcp_subnet) {
    throw Error(fmt::format("the network {} has no IPv4 DHCP, so k8slab cannot reserve addresses in it", info->name),
                "For a host bridge, use `mode: bridge` with `bridge`, `cidr` and fixed addresses.");
  }
  return *info;
}

std::vector<Cidr> subnets_in_use(const Sites& sites, const Cluster& cluster) {
  auto used = cluster.kubernetes.pod_subnets;
  std::ranges::copy(cluster.kubernetes.service_subnets, std::back_inserter(used));
  for (const auto& network : cluster.networks) {
    if (!network.subnet_is_open) used.push_back(network.cidr);
  }
  for (const auto& site : sites) {
    for (const auto& route : routes_of(site)) used.push_back(route.destination);
    for (const auto& info : site.networks) std::ranges::copy(info.subnets, std::back_inserter(used));
  }
  return used;
}

void note_addresses(const Site& site, const Cluster& cluster, const NetworkInfo& info, NetworkFacts& facts) {
  std::vector<Reservation> wanted;
  for (const auto& node : cluster.nodes) std::ranges::copy(reservations_of(cluster, node), std::back_inserter(wanted));
  for (const auto& entry : info.entries) {
    facts.taken.insert(entry.address);
    if (entry.mac && is_entry_of(entry, wanted)) facts.held[*entry.mac] = entry.address;
  }
  for (const auto& lease : list_leases(site.connection, info.name)) {
    facts.taken.insert(lease.address);
    if (std::ranges::count(wanted, lease.mac, &Reservation::mac) > 0) facts.held.emplace(lease.mac, lease.address);
  }
  for (const auto& reservation : site.reservations_of(cluster.name)) {
    if (reservation.network == info.name) facts.held[reservation.mac] = reservation.address;
  }
  for (const auto& domain : site.domains) {
    const auto vip = domain.owner ? Ip::parse(domain.owner->fact("kubernetes.vip")) : std::nullopt;
    if (!vip || !facts.cidr.contains(*vip)) continue;
    if (domain.owner->cluster == cluster.name) facts.held_vip = vip;
    if (domain.owner->cluster != cluster.name) facts.taken.insert(*vip);
  }
}

HostFacts gather_facts(const Sites& sites, const Cluster& cluster) {
  HostFacts all;
  auto used = subnets_in_use(sites, cluster);
  for (const auto& network : cluster.networks) {
    if (!network.has_dhcp()) continue;
    NetworkFacts facts{network.cidr, network.gateway};
    bool is_there = false;
    for (const auto& site : sites) {
      const bool existing = network.mode == NetworkMode::existing;
      const auto* info = existing ? &expect_existing(site, network) : site.network(network.libvirt_name);
      if (info == nullptr || !info->dhcp_subnet || !(existing || belongs_to(info->owner, cluster.name))) continue;
      if (!std::exchange(is_there, true) && (existing || network.subnet_is_open))
        facts = {*info->dhcp_subnet, info->gateway};
      note_addresses(site, cluster, *info, facts);
    }
    if (!is_there && network.subnet_is_open) {
      facts.cidr = used.emplace_back(free_subnet(network.libvirt_name, used));
      facts.gateway = facts.cidr.base + 1;
    }
    all[network.name] = facts;
  }
  return all;
}

void place(Sites& sites, Cluster& cluster) {
  const auto members = members_of(sites, cluster.name);
  std::map<std::string, std::int64_t> free_memory;
  for (const auto& site : sites)
    free_memory[site.host.name] = static_cast<std::int64_t>(site.connection.available_memory());
  for (auto& node : cluster.nodes) {
    const auto member =
        std::ranges::find_if(members, [&](const Member& other) { return other.node.domain == node.domain; });
    if (member != members.end() && node.host.empty()) node.host = member->node.host;
    if (!node.host.empty() && (member == members.end() || member->power == Power::off)) {
      free_memory[node.host] -= static_cast<std::int64_t>(node.memory);
    }
  }
  spread(cluster.nodes, free_memory);
}

}  // namespace

void inspect_sites(Sites& sites) {
  for (auto& site : sites) {
    site.platform = site.connection.platform();
    if (site.host.accel == Accel::kvm && !site.platform.kvm) {
      throw Error(
          "the file asks for `accel: kvm`, but KVM cannot work on " + site.host.uri,
          "Turn on virtualisation in the firmware, or nested virtualisation for this VM; or use `accel: auto`.");
    }
    if (site.host.accel == Accel::tcg) site.platform.kvm = false;
    if (site.platform.arch != sites.front().platform.arch)
      throw Error("the hosts of one cluster must share one architecture");
    site.pool.emplace(site.connection, site.host.pool).refresh();
  }
}

std::vector<Route> routes_of(const Site& site) {
  return site.connection.uri().is_local() ? local_routes() : std::vector<Route>();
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

Cluster resolve_on(Sites& sites, ClusterFile file) {
  const Cluster provisional = resolve(file);
  for (const auto& member : members_of(sites, provisional.name)) {
    const Owner& mark = member.owner;
    if (const auto version = Version::parse(mark.fact("kubernetes.version")); version > file.running.kubernetes)
      file.running = {version, mark.fact("etcd"), mark.fact("kubernetes.vipHolder")};
  }
  Cluster cluster = resolve(file, gather_facts(sites, provisional));
  place(sites, cluster);
  return cluster;
}

}  // namespace k8slab
