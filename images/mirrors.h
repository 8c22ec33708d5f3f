#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Replaces the longest prefix of the URL that has a mirror. A prefix matches whole path segments only.
std::string mirrored_url(const StringMap& mirrors, const std::string& url);

/// Whether a registry mirror's URL already holds the API's /v2, as those of Harbor's proxy projects do.
bool includes_api_path(const std::string& mirror);

/// The host that serves the registry, which for Docker Hub is not its name.
std::string registry_host(const std::string& registry);

/// The URL that repository names are appended to, for the registry or its mirror.
std::string registry_api(const StringMap& mirrors, const std::string& registry);

/// The registry mirrors that nodes can use too: one on the workstation's loopback serves k8slab alone.
StringMap registry_mirrors_for_nodes(const StringMap& mirrors);

}  // namespace k8slab
