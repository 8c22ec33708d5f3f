#pragma once

#include "cli/selection.h"

namespace k8slab {

/// For the commands that download for a cluster without asking its hypervisor.
struct PullArguments : ClusterArguments {
  std::string arch;
};

void take_arch(const Command& command, PullArguments& arguments);
std::string arch_of(const PullArguments& arguments);

}  // namespace k8slab
