#pragma once

#include "core/text.h"
#include "core/units.h"

// What a domain's XML tells about saving it.

namespace k8slab {

Bytes ram_of(const std::string& xml);

/// The most that its saved memory can take.
Bytes largest_saved_memory(const std::string& xml);

/// QEMU cannot save the controller of one.
bool has_nvme_disk(const std::string& xml);

}  // namespace k8slab
