#pragma once

#include "virt/connection.h"
#include "virt/direct_boot.h"
#include "virt/mark.h"
#include "virt/volume_names.h"

namespace k8slab {

/// The model that stands in for the host's CPU, which emulation cannot offer.
std::string emulated_cpu(const Platform& platform);

/// Without `boot`, a node that boots its kernel directly has words in place of those files.
std::string domain_xml(const Cluster& cluster, const Node& node, const Platform& platform, const Path& pool_folder,
                       const Mark& mark, std::optional<DirectBoot> boot = {});

/// A machine like the node, but with no network and no special hardware. It is named as its root volume is, and a
/// shared volume is its disk `output`.
std::string baker_xml(const Node& node, const NodeVolumes& volumes, const Platform& platform, const Path& pool_folder);

}  // namespace k8slab
