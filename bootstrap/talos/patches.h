#pragma once

#include <vector>

#include "core/json.h"

namespace k8slab {

/// Applies one document of a strategic merge patch to a machine configuration, as talosctl does. The patch merges into
/// the document of the same kind and name, or else is appended.
void apply_talos_patch(std::vector<Json>& documents, const Json& patch);

}  // namespace k8slab
