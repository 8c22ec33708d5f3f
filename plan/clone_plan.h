#pragma once

#include "plan/plan.h"

namespace k8slab {

/// Only what lies inside a clone's guests can change. Drops the steps that it has no use for, and throws, with every
/// reason, if one would change its machines or its networks.
void keep_what_a_clone_takes(Plan& plan);

/// A clone keeps the filter of its snapshot, which was made for the ports that were open then. Throws for a new one
/// that it would drop.
void expect_filter_to_admit(const Cluster& cluster, const std::vector<Port>& ports_before);

}  // namespace k8slab
