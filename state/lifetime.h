#pragma once

#include "state/hypervisor.h"

namespace k8slab {

/// When `gc` may remove a cluster, as its marks say.
struct Lifetime {
  /// As `format_time` writes it; empty for never.
  std::string expires;
  /// The `host_lock_scope` of the `k8slab run` that is to take it down; empty if there is none.
  std::string runner;

  /// Where a command was cut short and the marks differ, the one that keeps the cluster longest.
  static Lifetime of(const Hypervisors& hypervisors, const std::string& cluster);

  /// From now on. The command of a `k8slab run` may itself call `up`, so a cluster that one has keeps its runner.
  static Lifetime renewed(std::optional<Duration> ttl, const Hypervisors& hypervisors, const std::string& cluster);
  static Lifetime starting_now(std::optional<Duration> ttl, std::string runner);

  Mark written_into(Mark mark) const;
  /// Rewrites those of the cluster's marks that say otherwise.
  void apply(const Hypervisors& hypervisors, const std::string& cluster) const;

  bool has_expired() const;
};

/// The `HostLock` that `k8slab run` holds while it has this cluster.
std::string runner_lock(const std::string& cluster);

}  // namespace k8slab
