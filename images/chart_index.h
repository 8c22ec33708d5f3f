#pragma once

#include "cluster/addon.h"

namespace k8slab {

/// Where the chart's archive is, by the text of its repository's index.yaml.
Source find_in_index(const Chart& chart, std::string_view index);

}  // namespace k8slab
