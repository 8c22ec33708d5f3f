#pragma once

#include "plan/plan.h"

namespace k8slab {

/// What every step works with.
struct Workplace {
  ExistingCluster& site;
  const Plan& plan;
  Deadlines deadline;
  Phases& phases;
  Reporter& reporter;

  /// As it is now.
  Instance instance(const std::string& guest) const;
  /// As they were when last looked at.
  Instances instances(const Strings& guests) const;
};

}  // namespace k8slab
