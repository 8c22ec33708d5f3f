#pragma once

#include "images/fetcher.h"

namespace k8slab {

/// The image with its layers decompressed into the folder, so that no node has to do that. An image whose reference
/// pins a digest stays as it is.
ContainerImage decompressed(ContainerImage image, const Path& folder);

/// The image with one more layer, which holds the program at that path. The new parts go into the folder.
ContainerImage with_program(ContainerImage image, const std::string& path, const Path& program, const Path& folder);

/// Writes the decompressed image as an archive that containerd imports, using the archive's folder for scratch.
void write_oci_archive(const ContainerImage& image, const Path& path);

/// The same, made once and kept in the cache.
Path cached_oci_archive(const Cache& cache, const ContainerImage& image);

/// Fetches the images, and returns their archives by the names that containerd knows them by.
std::map<std::string, Path> cached_oci_archives(Fetcher& fetcher, const Strings& references);

}  // namespace k8slab
