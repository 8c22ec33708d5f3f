#include "core/architecture.h"

#include <sys/utsname.h>

#include "core/error.h"

namespace k8slab {

std::string arch_name(const std::string& machine) {
  if (machine != "x86_64" && machine != "aarch64")
    throw Error("k8slab runs guests on x86_64 and aarch64, not on " + machine);
  return machine == "x86_64" ? "amd64" : "arm64";
}

std::string local_arch() {
  utsname system{};
  uname(&system);
  return arch_name(system.machine);
}

}  // namespace k8slab
