#pragma once

#include <optional>

#include "core/files.h"
#include "core/json.h"

namespace k8slab {

/// Reads a JSON file that k8slab wrote, if it exists. Refuses one whose format is newer than `version`.
std::optional<Json> read_stored(const Path& path, int version);
void write_stored(const Path& path, int version, const Json& content);

}  // namespace k8slab
