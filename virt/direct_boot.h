#pragma once

#include "core/files.h"

namespace k8slab {

/// The kernel that QEMU starts in place of the disk's boot loader.
struct DirectBoot {
  Path kernel;
  Path initramfs;
  std::string arguments;
};

}  // namespace k8slab
