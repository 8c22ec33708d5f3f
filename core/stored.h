#pragma once

#include <optional>

#include "core/error.h"
#include "core/files.h"
#include "core/json.h"

namespace k8slab {

/// Gets the content without its version. It may ask for fields that are not there.
using StoredReader = std::function<void(const Json&)>;

/// Reads JSON that k8slab wrote. Refuses a format newer than `version`. Throws `Damaged`, with `remedy` as its hint, if
/// the text is not what `read` expects.
void parse_stored(const std::string& text, const std::string& source, int version, const std::string& remedy,
                  const StoredReader& read);

/// The same for a file, if it exists.
void read_stored(const Path& path, int version, const std::string& remedy, const StoredReader& read);
void write_stored(const Path& path, int version, const Json& content);

}  // namespace k8slab
