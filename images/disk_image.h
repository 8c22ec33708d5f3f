#pragma once

#include "core/progress.h"
#include "images/cache.h"

namespace k8slab {

/// An unpacked disk image, ready to be a base volume.
struct DiskImage {
  Path path;
  /// Of the file as it was published.
  std::string sha256;
  /// "qcow2" or "raw", as the content says.
  std::string format;
  Bytes virtual_size = 0;
};

/// Unpacks the file if it is compressed or a tar archive, keeping it sparse. Refuses what could not be a base volume.
DiskImage open_disk_image(const Cache& cache, const Blob& published, const std::string& name, Reporter& reporter);

}  // namespace k8slab
