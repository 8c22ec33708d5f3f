#pragma once

#include "virt/mark.h"

namespace k8slab {

// Which of a node's extra disks each entry of the file means.

/// How a mark records them. Names are apart, since they change without a restart.
StringMap disk_facts(const Disks& disks);
std::string disk_names(const Disks& disks);
Disks disks_in(const Mark& mark);

/// `wanted`, each with the slot of the disk in `before` that it means, or with a free one. A disk is known by its name,
/// else by its mount point, else by its place and size. Nothing if the edit can be read in more than one way.
std::optional<Disks> match_disks(const Disks& before, Disks wanted);

}  // namespace k8slab
