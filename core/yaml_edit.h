#pragma once

#include <string>

#include "core/json.h"

namespace k8slab {

/// YAML that reads as `wanted` and has every comment of `text`. In block style, only the entries that differ are
/// written anew.
std::string edited_yaml(const std::string& text, const Json& wanted);

}  // namespace k8slab
