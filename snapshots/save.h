#pragma once

#include "snapshots/snapshot.h"
#include "state/existing_cluster.h"

namespace k8slab {

/// Has the last word on a snapshot's index.
using Amend = std::function<void(Snapshot&)>;

/// Keeps the memory and disks of every node as they are at one instant. The cluster runs on, also after a failure.
void save_snapshot(const Target& target, const std::string& name, Reporter& reporter, const Amend& amend = {});

/// The same for a cluster that is locked. `owner` is the name in the mark that is to have the snapshot.
void save_for(const std::string& owner, ExistingCluster& cluster, const std::string& name, Reporter& reporter,
              const Amend& amend);

}  // namespace k8slab
