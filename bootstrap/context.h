#pragma once

#include <functional>

#include "bootstrap/tuning.h"
#include "core/journal.h"
#include "core/progress.h"
#include "kube/client.h"

namespace k8slab {

/// What a step that works on running nodes gets from the command that runs it.
struct Context {
  Reporter& reporter;
  Phases& phases;
  Journal& journal;
  Deadlines deadline;
  const KubeClient& api;
  std::function<Endpoint(const Node&, int port)> reach;
  /// Runs the work, and adds the node's state and the end of its console to an error that has no log of its own.
  std::function<void(const Node&, const std::string& action, const std::function<void()>& work)> step;
};

}  // namespace k8slab
