#pragma once

#include <map>
#include <vector>

#include "cluster/source.h"
#include "core/text.h"
#include "core/units.h"

namespace k8slab {

/// What a group asks of its nodes' kernel.
struct Kernel {
  /// These two hold a kernel and its modules. Both are empty for the kernel of the node's image.
  std::vector<Source> packages;
  Strings container_images;
  /// Names them all, and changes with the content of a file on this machine.
  std::string origin;
  Strings args;
  Strings modules;
  std::map<std::string, std::string> sysctls;
  /// How many there are of each size.
  std::map<Bytes, int> huge_pages;

  bool is_own() const { return !origin.empty(); }
  /// QEMU is given the kernel, and the image's boot loader does not run.
  bool boots_directly() const { return is_own() || !args.empty(); }
  bool has_settings() const { return !modules.empty() || !sysctls.empty() || !huge_pages.empty(); }
};

}  // namespace k8slab
