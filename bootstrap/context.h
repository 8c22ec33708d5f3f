#pragma once

#include <functional>

#include "cluster/cluster.h"
#include "core/journal.h"
#include "core/progress.h"
#include "kube/client.h"

namespace k8slab {

/// Turns the time that a step may take under KVM into its deadline here.
struct Deadlines {
  bool emulated = false;
  /// `--timeout`, which replaces every deadline.
  std::optional<Duration> chosen;

  Duration operator()(Duration under_kvm) const { return chosen.value_or(under_kvm * (emulated ? 5 : 1)); }
};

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
