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
  /// The user has said that what cloud-init failed to do on a node may stay undone.
  bool accepts_cloud_init_errors;
  /// Where this machine finds a port of the guest, which need not be at the address that the guest believes it has.
  std::function<Endpoint(const Guest&, int port)> reach;
  /// Runs the work, and ends it if the guest's kernel panics or its domain stops. Adds the domain's state and the end
  /// of its console to an error that has no log of its own.
  std::function<void(const Guest&, const std::string& action, const std::function<void()>& work)> step;
};

}  // namespace k8slab
