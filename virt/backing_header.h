#pragma once

#include "core/files.h"

namespace k8slab {

/// Makes the start of a qcow2 image name this backing file in place of its own. Returns false if it has none, or no
/// room for the name.
bool set_backing_file(std::string& start, const Path& backing);

}  // namespace k8slab
