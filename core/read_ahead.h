#pragma once

#include "core/files.h"

namespace k8slab {

/// Passes on each piece that `next` gives, until an empty one. The two run side by side, with a few pieces between
/// them.
void read_ahead(const std::function<std::string()>& next, const ChunkSink& sink);

}  // namespace k8slab
