#pragma once

#include "virt/connection.h"
#include "virt/mark.h"

namespace k8slab {

/// The model that stands in for the host's CPU, which emulation cannot offer.
std::string emulated_cpu(const Platform& platform);

std::string domain_xml(const Cluster& cluster, const Node& node, const Platform& platform, const Path& pool_folder,
                       const Mark& mark);

/// A machine like the node and with its seed, payload and console log, but with no network. The volume `baked` is its
/// disk and its name.
std::string baker_xml(const Cluster& cluster, const Node& node, const std::string& baked, const Platform& platform,
                      const Path& pool_folder);

}  // namespace k8slab
