#pragma once

#include "plan/plan.h"

namespace k8slab {

// What any plan does for nodes that were broken on purpose, or have stood still.

/// The faults of a node that is not `kept` are undone without a word.
Steps healing_of(const Observed& started, const std::function<bool(const DomainInfo&)>& is_kept);

/// For those of these domains that need it once they run; nothing if none does. Nothing is counted on in a cluster
/// that was never formed.
Steps waking_of(const std::vector<const DomainInfo*>& domains, const Start& start, bool is_formed);

}  // namespace k8slab
