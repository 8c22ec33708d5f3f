#pragma once

#include "state/cluster_folder.h"
#include "virt/mark.h"

namespace k8slab {

/// What `describe` said of the original, with the names and the addresses of the clone whose nodes have these marks.
Json describe_clone(Json original, const std::vector<Mark>& nodes);

/// Writes the original's keys, and client files that lead to the clone.
void save_clone_folder(const ClusterFolder& folder, const Host& host, const std::vector<Mark>& nodes, Secrets secrets,
                       const Json& original);

}  // namespace k8slab
