#pragma once

#include "plan/plan.h"

namespace k8slab {

/// The plan for a clone, which `observed` shows as its original. Only what lies inside the guests can change. Throws,
/// with every reason, if the cluster differs in anything else.
Plan make_clone_plan(Cluster cluster, const Observed& observed, const Strings& rebuild = {});

}  // namespace k8slab
