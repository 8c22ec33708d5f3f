#pragma once

#include "plan/plan.h"

namespace k8slab {

/// Only what lies inside a clone's guests can change. Drops the steps that it has no use for, and throws, with every
/// reason, if one would change its machines or its networks.
void keep_what_a_clone_takes(Plan& plan);

}  // namespace k8slab
