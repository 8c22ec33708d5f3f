#pragma once

#include "plan/disks.h"
#include "plan/observed.h"

namespace k8slab {

/// How one node of the file differs from what exists.
struct NodeComparison {
  const Node* node;
  const ObservedHost* host;
  /// Null if it has none.
  const DomainInfo* domain = nullptr;
  bool has_disk = false;
  /// It starts from a new root disk.
  bool is_fresh = false;
  /// Why, if it has a domain.
  std::string reason;
  /// A control plane that etcd does not count on yet.
  bool is_outside_etcd = false;
  Disks disks_before;
  Strings hardware;
  /// It runs, and takes all of those without a restart.
  bool is_plugged = false;
  /// Its guest is to be told of new devices.
  bool takes_devices = false;
  /// Its last kernel never became Ready, so nothing waits for it before it gets the next.
  bool loses_power = false;
  Strings machine_config;
  /// Of Kubernetes, and of Talos.
  std::optional<Version> upgrade_from;
  std::optional<Version> image_upgrade_from;

  Power power() const { return domain != nullptr && !loses_power ? domain->power : Power::off; }
  bool needs_upgrade() const { return upgrade_from || image_upgrade_from; }
};

/// A node that the file no longer has.
struct Leaver {
  Guest guest;
  const DomainInfo* domain;
  bool has_disk = false;
  bool may_vote = false;
};

struct Comparison {
  std::vector<NodeComparison> nodes;
  /// Control planes first.
  std::vector<Leaver> leavers;
  bool is_from_scratch = false;
};

/// Gives the cluster's extra disks their slots, and compares. The result refers to both arguments. Throws, with every
/// reason, if a difference cannot be made good in place.
Comparison compare(Cluster& cluster, const Observed& observed, const Strings& rebuild);

const NetworkInfo* find_network(const ObservedHost& host, const Network& network);

}  // namespace k8slab
