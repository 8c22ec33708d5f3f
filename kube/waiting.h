#pragma once

#include "kube/client.h"

namespace k8slab {

/// Keeps the user told of what a wait is for. It asks the API seldom, and the more seldom the slower that answers.
class WaitDisplay {
 public:
  explicit WaitDisplay(const KubeClient& api);

  /// Adds the state of a pod that holds the workload back. With no `name`, any pod in the namespace may.
  void show(const std::string& reason, const std::string& space = {}, const std::string& name = {});

 private:
  KubeClient api_;
  Clock::time_point next_;
};

/// Waits until the objects at these paths are ready or gone. `seen` may hold them as they were a moment ago.
/// A failure has a diagnosis as its evidence.
void wait_for_objects(const KubeClient& api, Strings paths, Duration timeout, std::map<std::string, Json> seen = {});

}  // namespace k8slab
