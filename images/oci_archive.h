#pragma once

#include "images/registry.h"

namespace k8slab {

/// Writes an archive for `ctr images import`, using its folder for scratch. Layers are decompressed here, so that no
/// node has to, unless the reference pins a digest, which that would change.
void write_oci_archive(const ContainerImage& image, const Path& path);

/// The same, made once and kept in the cache.
Path cached_oci_archive(const Cache& cache, const ContainerImage& image);

}  // namespace k8slab
