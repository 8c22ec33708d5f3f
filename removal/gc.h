#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

struct Garbage {
  /// "cluster", "snapshot" or "volume".
  std::string kind;
  std::string name;
  std::string reason;
};

/// Looks at the hypervisors once for all their clusters, and again only where it has something to remove.
class GarbageCollector {
 public:
  GarbageCollector(bool dry_run, Reporter& reporter) : dry_run_(dry_run), reporter_(reporter) {}

  /// Takes the cluster down if it has expired, or is what a killed command left. Otherwise removes its unfinished
  /// snapshots.
  std::vector<Garbage> collect_cluster(const Target& target);

 private:
  Hypervisors& survey(const std::vector<Host>& hosts);
  /// None if the pool is stopped.
  const std::set<std::string>& volumes_in(const Hypervisor& hypervisor, const std::string& pool);
  bool has_unfinished_snapshot(const Hypervisors& hypervisors, const std::string& cluster);

  bool dry_run_;
  Reporter& reporter_;
  /// By the hosts' URIs.
  std::map<Strings, Hypervisors> surveys_;
  /// By URI and pool.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> volumes_;
};

/// Removes the locks, the layers and the half-made shared volumes that killed commands left.
std::vector<Garbage> collect_volumes(const Hypervisor& hypervisor, bool dry_run);

}  // namespace k8slab
