#pragma once

#include "bootstrap/tuning.h"
#include "state/instance.h"
#include "virt/clone_xml.h"

namespace k8slab {

/// Resumes or boots the node of a clone, and returns when it has its address on the access network.
void start_with_access(const Instance& instance, const AccessInterface& access, bool has_memory, Deadlines deadline,
                       Reporter& reporter);

}  // namespace k8slab
