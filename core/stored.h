#pragma once

#include <optional>

#include "core/files.h"
#include "core/json.h"

namespace k8slab {

/// Reads JSON that k8slab wrote. Refuses a format newer than `version`.
Json parse_stored(const std::string& text, const std::string& source, int version);

/// The same for a file, if it exists.
std::optional<Json> read_stored(const Path& path, int version);
void write_stored(const Path& path, int version, const Json& content);

}  // namespace k8slab
