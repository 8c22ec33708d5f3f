#pragma once

#include "lifecycle/down.h"

namespace k8slab {

/// Keeps the memory and disks of every node as they are at one instant. The cluster runs on, also after a failure.
void save_snapshot(const Target& target, const std::string& name, Reporter& reporter);

/// Throws whatever would keep the snapshot from being restored.
void check_snapshot(const Target& target, const std::string& name);

/// Replaces the cluster's state by the snapshot's, and returns when it is Ready.
void restore_snapshot(const Target& target, const std::string& name, std::optional<Duration> timeout,
                      Reporter& reporter);

void delete_snapshot(const Target& target, const std::string& name, Reporter& reporter);

/// Powers the cluster off and deletes its disks, keeping its snapshots and what they need. Returns those disks.
Removed down_to_snapshots(const Target& target, Reporter& reporter);

}  // namespace k8slab
