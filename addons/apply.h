#pragma once

#include <functional>

#include "addons/manifest.h"
#include "kube/client.h"

namespace k8slab {

/// Applies the objects server-side, each after what it depends on, and waits until all are ready.
/// `on_applied` is given their API paths before the wait.
void apply_objects(const KubeClient& api, Objects objects, Duration timeout,
                   const std::function<void(const Strings&)>& on_applied);

/// Whether two API paths lead to one object, in whichever version.
bool is_same_object(const std::string& path, const std::string& other);

/// Whether deleting the object at this path would take stored data with it.
bool holds_data(const std::string& path);

/// Deletes objects in the reverse of the order that they were applied in.
void delete_objects(const KubeClient& api, const Strings& paths);

}  // namespace k8slab
