#pragma once

#include <list>

#include "guest/router.h"
#include "virt/domains.h"
#include "virt/networks.h"
#include "virt/pool.h"

namespace k8slab {

/// One hypervisor, and what was on it when last looked at.
struct Site {
  explicit Site(Host settings);
  void look();

  const DomainInfo* domain(const std::string& name) const;
  const NetworkInfo* network(const std::string& name) const;
  /// The marks of one cluster's domains and networks.
  std::vector<Owner> marks_of(const std::string& cluster) const;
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

using Sites = std::list<Site>;

Sites connect_to(const std::vector<Host>& hosts);
std::vector<Owner> marks_of(const Sites& sites, const std::string& cluster);
Site& site_of(Sites& sites, const Node& node);

bool belongs_to(const std::optional<Owner>& owner, const std::string& cluster);

/// A node as libvirt knows it: `node` has only its name, domain, role, host and first address.
struct Member {
  Node node;
  Site* site;
  Power power;
  Owner owner;
};

/// Control planes first.
std::vector<Member> members_of(Sites& sites, const std::string& cluster);

/// The `HostLock` to hold from choosing subnets and addresses until a cluster's networks and domains are defined.
inline constexpr const char* addresses_lock = "addresses";

}  // namespace k8slab
