#pragma once

#include "core/files.h"
#include "core/text.h"

namespace k8slab {

/// A kernel and its modules, unpacked.
struct KernelTree {
  std::string release;
  Path vmlinuz;
  /// As /lib/modules/RELEASE has them, with their index and the kernel's configuration.
  Path modules;

  /// The files of the module and of all that it needs, in the order of loading. Empty if it is built in, or absent.
  std::vector<Path> files_for(const std::string& module) const;
};

/// From .deb and .rpm packages and tar archives, which together hold one kernel. `name` is for messages.
KernelTree unpack_kernel(const std::vector<Path>& archives, const std::string& name, const Path& folder);

}  // namespace k8slab
