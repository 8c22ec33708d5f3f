#pragma once

#include <functional>

#include "addons/manifest.h"
#include "kube/client.h"

namespace k8slab {

struct Application {
  Duration timeout;
  bool waits = true;
  /// Whether an earlier add-on runs something that might yet define kinds.
  bool follows_an_operator = false;
  Origins origins;
  /// Is told of API paths before their objects are applied, so that they are known even if one fails.
  std::function<void(const Strings&)> before_applying;
};

/// Applies the objects, each after what it depends on, waits until all are ready, and returns their API paths.
Strings apply_objects(const KubeClient& api, const Objects& objects, const Application& how);

}  // namespace k8slab
