#pragma once

#include <string>
#include <string_view>

#include "cluster/cluster.h"

namespace k8slab {

/// Replaces each `${name}` by its value, and `$${` by `${`. Values are not scanned again.
/// Throws `UsageError` for a name that has no value.
std::string substitute(std::string_view text, const StringMap& variables);

/// The same for a file that was written for another program. It leaves alone, with any `$` in front, each `${...}` that
/// is neither a variable nor a likely typo of one.
std::string substitute_known(std::string_view text, const StringMap& variables);

}  // namespace k8slab
