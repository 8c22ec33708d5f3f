#pragma once

#include "core/text.h"

namespace k8slab {

/// Those of these dotted keys that the text sets. Throws for text that is not TOML, or past a limit of size or depth.
Strings keys_set_in_toml(std::string_view text, const Strings& keys);

/// A table is merged, and any other value replaces the earlier one.
std::string merged_toml(std::string_view text, const Strings& patches);

}  // namespace k8slab
