#pragma once

#include "clones/blueprint.h"
#include "plan/observed.h"
#include "plan/steps.h"

namespace k8slab {

/// The way to a goal, in the order of these lists.
struct Plan {
  /// The file's, if the goal has one. Each extra disk has the slot of the disk that it means.
  std::optional<Cluster> cluster;
  /// Empty unless the cluster starts from a snapshot.
  Blueprint blueprint;
  bool is_a_clone = false;
  /// The snapshot keeps whatever the file's steps destroy, and the user has no further use for that.
  bool spares_questions_of_the_file = false;
  /// By host: how much more memory the cluster is to take than it has.
  std::map<std::string, Bytes> memory;

  /// These give the present state up, and define what takes its place.
  Steps replacement;
  /// These give it the snapshot's disks and memory.
  Steps revival;
  /// These make the file's networks and domains.
  Steps definitions;
  Steps volumes;
  Steps rollout;

  /// Calls the visitor with each step, as its own type.
  void visit(const auto& visitor) const {
    for (const Steps* stage : {&replacement, &revival, &definitions, &volumes, &rollout}) {
      for (const auto& it : *stage) it.visit(visitor);
    }
  }

  template <typename Kind>
  std::vector<Kind> all() const {
    std::vector<Kind> found;
    visit([&]<typename Other>(const Other& it) {
      if constexpr (std::is_same_v<Other, Kind>) found.push_back(it);
    });
    return found;
  }

  /// The nodes that start from a new root disk.
  Nodes fresh_nodes() const;
  /// No control plane keeps its disk, so Kubernetes starts from nothing.
  bool is_from_scratch() const;
};

/// The steps from what was observed to the goal. It has no effect, and reads nothing else. Throws, with every reason,
/// if the goal cannot be reached from there.
Plan make_plan(const Goal& goal, const Observed& observed);

}  // namespace k8slab
