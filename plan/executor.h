#pragma once

#include "plan/plan.h"

namespace k8slab {

/// Where a goal is to be reached: real hypervisors, or the tests' model of one.
class Site {
 public:
  virtual ~Site() = default;

  /// Waits until no other command is changing the cluster, and keeps it so.
  virtual void lock() = 0;
  /// Observes and plans, in place of any earlier plan.
  virtual const Plan& plan() = 0;
  /// Throws if the hosts cannot take the plan, or its snapshot is not whole.
  virtual void check() = 0;
  /// Downloads what the plan needs and is not here yet.
  virtual void fetch() = 0;
  /// Between these two, no other cluster takes a name, an address or memory.
  virtual void begin_claiming() = 0;
  virtual void end_claiming() = 0;
  /// The only one that changes the cluster.
  virtual void run(const PlanStep& step) = 0;
};

/// How far an execution has come, which tells what its failure has left.
enum class Reached { nothing_changed, machines_changed, guests_started };

/// Locks, plans, checks, asks, fetches and runs. An error from before the first step says that nothing was changed.
void execute(Site& site, const Confirm& confirm, Phases& phases, Reached& reached);

}  // namespace k8slab
