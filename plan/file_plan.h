#pragma once

#include "plan/plan.h"

namespace k8slab {

/// Adds the steps that take the cluster from its start to what the goal's file says. Throws, with every reason, if a
/// change cannot be made in place.
void plan_file(Plan& plan, const Goal& goal, const Observed& started);

}  // namespace k8slab
