#pragma once

#include "core/text.h"
#include "core/units.h"

// What a domain's XML tells about saving it.

namespace k8slab {

Bytes ram_of(const std::string& xml);

/// The most that its saved memory can take.
Bytes largest_saved_memory(const std::string& xml);

/// These complete "the node has ...", and are empty if it has none. The second takes a stored definition.
std::string part_that_cannot_be_saved(const std::string& xml);
std::string part_that_cannot_be_cloned(const std::string& xml);

}  // namespace k8slab
