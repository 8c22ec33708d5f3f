#pragma once

#include <list>

#include "guest/router.h"
#include "virt/domains.h"
#include "virt/lock.h"
#include "virt/networks.h"
#include "virt/pool.h"

namespace k8slab {

/// One hypervisor, and what was on it when last looked at.
struct Hypervisor {
  explicit Hypervisor(Host settings);
  void look();

  const DomainInfo* domain(const std::string& name) const;
  const NetworkInfo* network(const std::string& name) const;
  /// The marks of one cluster's domains and networks.
  std::vector<Mark> marks_of(const std::string& cluster) const;
  std::set<std::string> volumes_of(const std::string& cluster) const;
  std::vector<Reservation> reservations_of(const std::string& cluster) const;

  Host host;
  Connection connection;
  Router router;
  std::vector<DomainInfo> domains;
  std::vector<NetworkInfo> networks;
  /// Set for the commands that make machines.
  Platform platform;
  std::optional<Pool> pool;
};

using Hypervisors = std::list<Hypervisor>;

Hypervisors connect_to(const std::vector<Host>& hosts);
std::vector<Mark> marks_of(const Hypervisors& hypervisors, const std::string& cluster);
Hypervisor& hypervisor_named(Hypervisors& hypervisors, const std::string& host);

/// Gives each hypervisor that has none the pool that the cluster's marks name there.
void find_pools(Hypervisors& hypervisors, const std::string& cluster);

/// The hypervisor's routes, where it is this machine; libvirt does not tell those of another.
std::vector<Route> routes_of(const Hypervisor& hypervisor);
/// Those of its networks and its routes.
std::vector<Cidr> subnets_on(const Hypervisor& hypervisor);

/// Hold it from choosing subnets and addresses until a cluster's networks and domains are defined.
inline constexpr const char* free_addresses_lock = "the free addresses";
HypervisorLock lock_addresses(const Hypervisors& hypervisors);
Connections connections_of(const Hypervisors& hypervisors);

}  // namespace k8slab
