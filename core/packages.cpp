#include "core/packages.h"

#include "core/process.h"

namespace k8slab {

std::string install_command(const Packages& packages) {
  if (!can_run("apt-get") && can_run("dnf")) return "sudo dnf install " + packages.dnf;
  if (!can_run("apt-get") && can_run("pacman")) return "sudo pacman -S " + packages.pacman;
  return "sudo apt install " + packages.apt;
}

}  // namespace k8slab
