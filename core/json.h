#pragma once

#include <nlohmann/json.hpp>

namespace k8slab {

/// The tree behind every JSON and YAML document. Keys keep their order.
using Json = nlohmann::ordered_json;

}  // namespace k8slab
