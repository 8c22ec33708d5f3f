#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Patches the main document and adds the others. Newer releases have a document of its own for some settings, and
/// refuse a configuration that has both forms, so each setting takes the newer form unless a patch uses the older one.
std::vector<Json> patched_documents(std::vector<Json> documents, const std::vector<Json>& patches, Version talos);

}  // namespace k8slab
