#pragma once

#include "up/up.h"

namespace k8slab {

/// A cluster that lives for as long as some work is done with it.
struct Job {
  /// A cluster that starts from a snapshot of its own keeps its snapshots afterwards.
  Request request;
  Path logs;
  bool keep_on_failure = false;
  /// In place of the advice of a failure among guests that are gone by the time it is read.
  std::string advice_when_gone = "--keep-on-failure leaves the cluster to be looked at, and --timeout gives it longer.";
};

/// Returns the work's exit code. It removes only a cluster that it has made, or has returned to a snapshot.
int run_job(Job job, Reporter& reporter, const std::function<int(const ExistingCluster&)>& work);

/// Runs the command with the cluster's client files in its environment, and returns its exit code.
int run_against(const ExistingCluster& cluster, const Strings& command, Reporter& reporter);

}  // namespace k8slab
