#pragma once

#include "bootstrap/bootstrapper.h"
#include "cluster/cluster_file.h"
#include "plan/plan.h"
#include "snapshots/restore.h"

namespace k8slab {

/// Finds each hypervisor's platform and pool. Changes nothing.
void inspect_hypervisors(Hypervisors& hypervisors);

struct Situation {
  /// With its open subnets chosen, and every node placed.
  Cluster cluster;
  Observed observed;
};

/// Reads all that a plan depends on.
Situation observe(const ClusterFile& file, Hypervisors& hypervisors, const ClusterFolder& folder);

/// The same, as it will be once the snapshot is restored.
Situation foresee(const ClusterFile& file, Hypervisors& hypervisors, const ClusterFolder& folder,
                  const Restore& restore);

/// Has each running node try the machine configuration that the plan would give it. Changes nothing.
std::map<std::string, bool> ask_about_reboots(const Plan& plan, const Bootstrapper& bootstrapper,
                                              Hypervisors& hypervisors);

/// Reads the manifests and the playbooks.
void observe_work(const Cluster& cluster, Observed& observed);

}  // namespace k8slab
