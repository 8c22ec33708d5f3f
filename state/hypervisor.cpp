#include "state/hypervisor.h"

#include <algorithm>

namespace k8slab {
namespace {

template <typename Info>
const Info* find_named(const std::vector<Info>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Info::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

Hypervisor::Hypervisor(Host settings)
    : host(std::move(settings)), connection(host.uri), router(connection.uri().ssh_command()) {
  look();
}

void Hypervisor::look() {
  domains = list_domains(connection);
  networks = list_networks(connection);
  std::vector<GuestSubnet> subnets;
  for (const auto& info : networks) {
    for (const auto& subnet : info.subnets) subnets.push_back({subnet, info.is_routed});
  }
  router.set_subnets(subnets);
}

const DomainInfo* Hypervisor::domain(const std::string& name) const {
  return find_named(domains, name);
}

const NetworkInfo* Hypervisor::network(const std::string& name) const {
  return find_named(networks, name);
}

std::vector<Mark> Hypervisor::marks_of(const std::string& cluster) const {
  std::vector<Mark> marks;
  for (const auto& info : domains) {
    if (belongs_to(info.mark, cluster)) marks.push_back(*info.mark);
  }
  for (const auto& info : networks) {
    if (belongs_to(info.mark, cluster)) marks.push_back(*info.mark);
  }
  return marks;
}

std::set<std::string> Hypervisor::volumes_of(const std::string& cluster) const {
  std::set<std::string> volumes;
  for (auto& mark : marks_of(cluster)) volumes.merge(mark.volumes);
  return volumes;
}

std::vector<Reservation> Hypervisor::reservations_of(const std::string& cluster) const {
  std::vector<Reservation> reservations;
  for (const auto& mark : marks_of(cluster)) std::ranges::copy(mark.reservations, std::back_inserter(reservations));
  return reservations;
}

Hypervisors connect_to(const std::vector<Host>& hosts) {
  Hypervisors hypervisors;
  for (const auto& host : hosts) hypervisors.emplace_back(host);
  return hypervisors;
}

std::vector<Mark> marks_of(const Hypervisors& hypervisors, const std::string& cluster) {
  std::vector<Mark> marks;
  for (const auto& hypervisor : hypervisors) std::ranges::move(hypervisor.marks_of(cluster), std::back_inserter(marks));
  return marks;
}

Hypervisor& hypervisor_named(Hypervisors& hypervisors, const std::string& host) {
  return *std::ranges::find_if(hypervisors, [&](const Hypervisor& hypervisor) { return hypervisor.host.name == host; });
}

void find_pools(Hypervisors& hypervisors, const std::string& cluster) {
  for (auto& hypervisor : hypervisors) {
    const auto marks = hypervisor.marks_of(cluster);
    if (!hypervisor.pool && !marks.empty()) hypervisor.pool.emplace(hypervisor.connection, marks.front().pool);
  }
}

std::vector<Route> routes_of(const Hypervisor& hypervisor) {
  return hypervisor.connection.uri().is_local() ? local_routes() : std::vector<Route>();
}

std::vector<Cidr> subnets_on(const Hypervisor& hypervisor) {
  std::vector<Cidr> used;
  for (const auto& route : routes_of(hypervisor)) used.push_back(route.destination);
  for (const auto& info : hypervisor.networks) std::ranges::copy(info.subnets, std::back_inserter(used));
  return used;
}

HypervisorLock lock_addresses(const Hypervisors& hypervisors) {
  return {connections_of(hypervisors), free_addresses_lock};
}

Connections connections_of(const Hypervisors& hypervisors) {
  Connections connections;
  for (const auto& hypervisor : hypervisors) connections.push_back(&hypervisor.connection);
  return connections;
}

}  // namespace k8slab
