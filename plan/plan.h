#pragma once

#include "plan/steps.h"

namespace k8slab {

/// What `up` does, in order.
struct Plan {
  /// As it was given, but each extra disk has the slot of the disk that it means.
  Cluster cluster;
  /// These claim names and addresses, so other clusters wait for them.
  std::vector<HostStep> definitions;
  std::vector<HostStep> volumes;
  std::vector<PlanStep> rollout;

  /// Calls the visitor with each step, as its own type.
  void visit(const auto& visitor) const {
    for (const auto& it : definitions) std::visit(visitor, it);
    for (const auto& it : volumes) std::visit(visitor, it);
    for (const auto& it : rollout) std::visit([&](const auto& inner) { std::visit(visitor, inner); }, it);
  }

  template <typename Wanted>
  std::vector<Wanted> all() const {
    std::vector<Wanted> found;
    visit([&]<typename Kind>(const Kind& it) {
      if constexpr (std::is_same_v<Kind, Wanted>) found.push_back(it);
    });
    return found;
  }

  /// The nodes that start from a new root disk.
  Nodes fresh_nodes() const;
  /// No control plane keeps its disk, so Kubernetes starts from nothing.
  bool is_from_scratch() const;
};

/// The steps that take what was observed to what the cluster says. It has no effect, and reads nothing else. `rebuild`
/// names nodes to be made anew. Throws, with every reason, if a change cannot be made in place.
Plan make_plan(Cluster cluster, const Observed& observed, const Strings& rebuild = {});

}  // namespace k8slab
