#pragma once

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
};

/// A manifest or a playbook, as its file is now.
struct Work {
  /// Its name in the journal and in a plan.
  std::string key;
  /// Changes whenever it must be done again.
  std::string signature;
};

struct ManifestWork : Work {
  Addon addon;
  bool is_cni = false;
};

struct PlaybookWork : Work {
  Playbook playbook;
};

/// All that a plan depends on, besides the cluster file.
struct Observed {
  std::vector<ObservedHost> hosts;
  /// By section.
  Json journal = Json::object();
  std::vector<ManifestWork> manifests;
  std::vector<PlaybookWork> playbooks;
  /// By node: whether it says that its new machine configuration needs a reboot.
  std::map<std::string, bool> reboots;
  /// The process that kept them open has ended.
  bool are_ports_closed = false;
};

}  // namespace k8slab
