#pragma once

#include <string>

namespace k8slab {

/// The name that downloads use, such as amd64, for the one that Linux uses, such as x86_64.
std::string arch_name(const std::string& machine);

/// Of the machine that k8slab runs on.
std::string local_arch();

}  // namespace k8slab
