#pragma once

#include "clones/origin.h"
#include "plan/plan.h"
#include "up/up.h"

// A clone's guests believe that they are the original, so its file is read under the original's name.

namespace k8slab {

/// Where the cluster of this file's name is, if it is a clone.
std::optional<Target> find_clone(const ClusterFile& file);

/// What `up` would do to a running clone of this origin, whose journal has these sections.
Plan plan_for_clone(const ClusterFile& file, const Origin& origin, const Json& journal);

/// `up` and `plan` for a clone that exists.
UpResult up_clone(const ClusterFile& file, const Target& target, const UpOptions& options, Reporter& reporter);
UpResult plan_up_clone(const ClusterFile& file, const Target& target, const UpOptions& options);

}  // namespace k8slab
