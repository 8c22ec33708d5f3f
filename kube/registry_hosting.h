#pragma once

#include <string>

#include "core/json.h"

namespace k8slab {

inline constexpr const char* registry_hosting_path = "/api/v1/namespaces/kube-public/configmaps/local-registry-hosting";

/// KEP-1755's ConfigMap, by which Tilt and Skaffold find a cluster's registry.
Json registry_hosting(const std::string& pushed_to, const std::string& pulled_from);

}  // namespace k8slab
