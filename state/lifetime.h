#pragma once

#include "state/hypervisor.h"

namespace k8slab {

/// Where a command was cut short and the cluster's marks differ, the one that keeps it longest.
Lifetime lifetime_of(const Hypervisors& hypervisors, const std::string& cluster);

Lifetime lifetime_from_now(std::optional<Duration> ttl, std::string runner);

/// From now on. The command of a `k8slab run` may itself call `up`, so a cluster that one has keeps its runner.
Lifetime renewed(Lifetime lifetime, const std::string& cluster);

/// Rewrites those of the cluster's marks that say otherwise.
void set_lifetime(const Hypervisors& hypervisors, const std::string& cluster, const Lifetime& lifetime);

bool has_expired(const Lifetime& lifetime);

/// The `HostLock` that `k8slab run` holds while it has this cluster.
std::string runner_lock(const std::string& cluster);

}  // namespace k8slab
