#pragma once

#include "addons/manifest.h"
#include "core/files.h"

namespace k8slab {

/// Changes with every local file that the build reads, in the folder or in its bases. Needs no kustomize.
std::string kustomization_digest(const Path& folder);

Objects build_kustomization(const Path& kustomize, const Path& folder);

}  // namespace k8slab
