#pragma once

#include <optional>

#include "cluster/disk.h"

namespace k8slab {

// Which of a node's extra disks each entry of the file means.

/// `wanted`, each with the slot of the disk in `before` that it means, or with a free one. A disk is known by its name,
/// else by its mount point, else by its place and size. Nothing if the edit can be read in more than one way.
std::optional<Disks> match_disks(const Disks& before, Disks wanted);

}  // namespace k8slab
