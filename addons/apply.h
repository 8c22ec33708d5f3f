#pragma once

#include <functional>

#include "addons/manifest.h"
#include "kube/client.h"

namespace k8slab {

using PathSink = std::function<void(const std::string&)>;

/// Applies the objects server-side, each after what it depends on, waits until all are ready, and returns their API
/// paths. `before_applying` is told of each, so that it is known even if a later one fails.
Strings apply_objects(const KubeClient& api, Objects objects, Duration timeout, const PathSink& before_applying);

/// The API paths of the objects that have a name, and a kind that the cluster knows.
Strings paths_of(const KubeClient& api, const Objects& objects);

/// For objects that something else has applied.
void wait_for_objects(const KubeClient& api, const Objects& objects, Duration timeout);

/// Whether two API paths lead to one object, in whichever version.
bool is_same_object(const std::string& path, const std::string& other);

/// Whether deleting the object at this path would take stored data with it.
bool holds_data(const std::string& path);

/// Deletes objects in the reverse of the order that they were applied in. Those that Kubernetes itself or the bootstrap
/// made are spared, since format 1 of the journal may list them.
void delete_objects(const KubeClient& api, const Strings& paths);

}  // namespace k8slab
