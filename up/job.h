#pragma once

#include "exports/travel.h"
#include "logs/logs.h"
#include "up/up.h"

namespace k8slab {

/// A cluster that lives for as long as some work is done with it.
struct Job {
  /// A cluster that starts from a snapshot of its own keeps its snapshots afterwards.
  Request request;
  /// These two are written if it fails. The snapshot is not, if the path is empty or the job is cancelled.
  WantedLogs logs;
  Path snapshot;
  Passwords passwords = Passwords::refuse;
  bool keep_on_failure = false;
  /// In place of the advice of a failure among guests that are gone by the time it is read.
  std::string advice_when_gone = "--keep-on-failure leaves the cluster to be looked at, and --timeout gives it longer.";
};

/// Returns an exit code, and may add its output to the logs.
using JobWork = std::function<int(const ExistingCluster&, WantedLogs&)>;

/// Returns the work's exit code. It removes only a cluster that it has made, or has returned to a snapshot.
int run_job(Job job, Reporter& reporter, const JobWork& work);

/// Runs the command with the cluster's client files in its environment. At the deadline it is ended, with the exit
/// code 124, as by timeout(1).
JobWork run_against(Strings command, std::optional<Duration> deadline, Reporter& reporter);

}  // namespace k8slab
