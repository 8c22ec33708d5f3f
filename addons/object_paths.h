#pragma once

#include "addons/manifest.h"
#include "kube/client.h"

namespace k8slab {

/// Finds an object's API path by asking the server, since plurals cannot be guessed.
class Discovery {
 public:
  explicit Discovery(const KubeClient& api) : api_(api) {}

  /// Nothing if it has no name, or the API does not serve its kind now.
  std::optional<std::string> path_of(const Json& object);

 private:
  std::optional<std::string> look_up(const std::string& prefix, const Json& object);

  const KubeClient& api_;
  std::map<std::string, Json> resources_;
};

/// The API paths of the objects that have one.
Strings paths_of(const KubeClient& api, const Objects& objects);

/// The same for each path that leads to one object, in whichever version.
std::string without_version(const std::string& path);

/// Whether deleting the object at this path would take stored data with it.
bool holds_data(const std::string& path);

/// Deletes objects in the reverse of the order that they were applied in. Those that Kubernetes itself or the bootstrap
/// made are spared, since format 1 of the journal may list them.
void delete_objects(const KubeClient& api, const Strings& paths);

}  // namespace k8slab
