#pragma once

#include "addons/addon.h"
#include "bootstrap/bootstrapper.h"
#include "kernels/boot_files.h"
#include "plan/plan.h"

namespace k8slab {

/// What the host has fetched for the nodes.
struct Supplies {
  /// By the image's name.
  std::map<std::string, DiskImage> images;
  /// By the kernel's origin.
  std::map<std::string, BootFiles> kernels;
  std::optional<Path> payload;
  std::optional<OwnPrograms> own_programs;
  std::optional<Helm> helm;
  /// By the manifest's key.
  std::map<std::string, PreparedAddon> manifests;
  bool has_checked_logins = false;

  /// Fetches what the plan's steps need and is not here yet.
  void fetch(const Plan& plan, const Bootstrapper& bootstrapper, Fetcher& fetcher);
};

}  // namespace k8slab
