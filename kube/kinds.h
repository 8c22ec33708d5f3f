#pragma once

#include "core/yaml.h"

namespace k8slab {

/// Empty for the core group.
std::string group_of(const Json& object);

/// As in "Deployment.apps", or "Pod" in the core group. Two groups may have kinds of one name.
std::string full_kind(const Json& object);

/// Whether Kubernetes itself serves the group, so that no CRD can add to it.
bool is_built_in_group(const std::string& group);

/// The JSON pointer to the spec of the pods that a built-in kind makes; empty for any other.
std::string pod_spec_pointer(const Json& object);

/// Whether it has been deleted, and only waits for its finalizers or its containers.
bool is_leaving(const Json& object);

/// As in "Deployment shop".
std::string title_of(const Json& object);

}  // namespace k8slab
