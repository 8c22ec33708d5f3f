#pragma once

#include <string>
#include <vector>

#include "core/json.h"

namespace k8slab {

/// k8slab's cloud-config, whose first user is the one that it logs in as, together with the user's own.
std::string user_data(Json config, const std::vector<Json>& customisations);

}  // namespace k8slab
