#pragma once

#include <string>
#include <string_view>

namespace k8slab {

/// Breaks long lines between words, but never within `backticks`, which hold what is to be copied. The rest of a
/// table's row stays in its last column, if that has room. Colour codes take no width.
std::string wrap(std::string_view text, std::size_t width);

}  // namespace k8slab
