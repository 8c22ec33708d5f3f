#pragma once

#include "images/fetcher.h"

namespace k8slab {

/// What QEMU boots in place of the image's boot loader. The files are in the cache, whose names for them tell their
/// content.
struct BootFiles {
  Path kernel;
  Path initramfs;
  /// Those that go before the user's.
  std::string arguments;
};

/// A group's own kernel, with an initramfs that brings the node its modules.
BootFiles fetch_kernel(const Kernel& kernel, Fetcher& fetcher);
/// The container images that this fetches.
Strings container_images_of(const Kernel& kernel);

/// The kernel of the image in the volume `base`. Unless the cache has it, `copy_out` must write a tar archive of the
/// files vmlinuz, initramfs and cmdline.
BootFiles kernel_of_image(const Cache& cache, const std::string& base,
                          const std::function<void(const Path&)>& copy_out);

}  // namespace k8slab
