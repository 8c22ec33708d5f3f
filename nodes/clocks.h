#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

// A node's clock stops while it is paused. That is noted in its mark first, so that whatever command lets it run again
// also sets its clock.

void note_clock_behind(const Instance& instance, bool is_behind = true);

/// Reseeds the running node and sets its clock. A new clone's node also takes its address.
void wake(const ExistingCluster& cluster, const Instance& instance, bool is_new_clone, Deadlines deadline,
          Reporter& reporter);

/// For nodes that were only paused. One that does not answer within `patience` gets a warning, and keeps its note.
void wake_those_that_answer(const ExistingCluster& cluster, const Instances& instances, Duration patience,
                            Reporter& reporter);

}  // namespace k8slab
