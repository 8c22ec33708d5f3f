#pragma once

#include "snapshots/snapshot.h"
#include "virt/clone_xml.h"
#include "virt/domains.h"
#include "virt/networks.h"

namespace k8slab {

/// What one hypervisor has of the cluster.
struct ObservedHost {
  Host settings;
  Platform platform;
  std::string pool;
  /// A stopped pool lists no volumes; that is no reason to give a node up.
  bool is_pool_stopped = false;
  /// The cluster's own.
  std::vector<DomainInfo> domains;
  std::vector<NetworkInfo> networks;
  /// Those that the cluster's marks list, and that are whole.
  std::set<std::string> volumes;
  /// By root disk: the shared volume beneath it that is missing or damaged.
  StringMap lost_backing;
  /// These three are read only for a start from a snapshot. The subnets are those of all else on the hypervisor.
  Offer offer;
  Path pool_folder;
  std::vector<Cidr> used_subnets;

  bool has_root_disk(const std::string& domain, bool is_defined = true) const;
};

/// The snapshot that the goal starts from.
struct ObservedSnapshot {
  Snapshot index;
  /// By saved domain: the host that has its volumes.
  StringMap hosts;
};

/// All that a plan depends on, besides its goal.
struct Observed {
  std::string cluster;
  std::vector<ObservedHost> hosts;
  /// By section.
  Json journal = Json::object();
  std::optional<ObservedSnapshot> snapshot;
  /// The names of its own snapshots, if it is a clone that is to be replaced.
  Strings own_snapshots;
  /// By node: whether it says that its new machine configuration needs a reboot.
  std::map<std::string, bool> reboots;
  /// The process that kept them open has ended.
  bool are_ports_closed = false;
  /// Those that were applied, and have lost a workload since.
  Strings incomplete_addons;

  const ObservedHost& host(const std::string& name) const;
  /// Of the cluster's domains and then of its networks.
  std::vector<Mark> marks() const;
  bool is_a_clone() const;
};

}  // namespace k8slab
