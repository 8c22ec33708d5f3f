#pragma once

#include "plan/plan.h"

namespace k8slab {

/// Adds the steps that take the cluster to the goal's start, and returns what they lead to. A node that has its memory
/// back is paused then.
Observed plan_start(Plan& plan, const Goal& goal, const Observed& present);

}  // namespace k8slab
