#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

struct Removed {
  Strings domains;
  Strings networks;
  Strings volumes;
};

/// Asked once no other command can change the cluster.
using DownCondition = std::function<bool(Hypervisors&)>;

/// Removes everything that libvirt's marks give to the cluster, and its folder. Shared volumes and pools stay. A part
/// that cannot be removed does not stop the others.
Removed down(const Target& target, Reporter& reporter, const DownCondition& condition = {});

/// The same, for a caller that holds the cluster's lock and has looked at the hypervisors.
Removed remove_cluster(Hypervisors& hypervisors, const ClusterFolder& folder, Reporter& reporter);

/// Powers the nodes off and deletes their disks, which it returns.
Strings discard_machines(const ExistingCluster& cluster);

/// Powers the cluster off and deletes its disks, keeping its snapshots and what they need. Returns those disks.
/// Changes nothing unless one of the snapshots proves whole.
Removed down_to_snapshots(const Target& target, Reporter& reporter);

}  // namespace k8slab
