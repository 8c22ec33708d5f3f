#pragma once

#include <string>

namespace k8slab {

/// What each family of distributions calls the same packages.
struct Packages {
  std::string apt;
  std::string dnf;
  std::string pacman;
};

/// The command that installs them on this machine.
std::string install_command(const Packages& packages);

}  // namespace k8slab
