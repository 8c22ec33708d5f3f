#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

void print_status(const Target& target, bool as_json, Reporter& reporter);

}  // namespace k8slab
