#pragma once

#include "core/journal.h"
#include "lifecycle/site.h"

namespace k8slab {

struct Change {
  /// add, change, restart, start, heal, upgrade, rebuild, remove, apply, run or finish.
  std::string action;
  std::string subject;
  std::string detail;
  bool destroys_data = false;
};

struct NodePlan {
  Node node;
  Site* site;
  /// The mark of its domain, if it has one.
  std::optional<Owner> mark;
  Power power = Power::off;
  /// It starts from a new root disk.
  bool fresh = false;
  bool new_hardware = false;
  bool upgrade = false;
};

/// The difference between the file and what exists.
struct Plan {
  std::vector<Change> changes;
  std::vector<NodePlan> nodes;
  std::vector<Member> leaving;
  /// No control plane has a disk, so Kubernetes starts from nothing.
  bool from_scratch = false;

  /// The last `up` ran to its end, and nothing that needs a guest's attention has changed since.
  bool is_settled = false;

  bool has_fresh_nodes() const;
  bool has_upgrades() const;
};

/// Settings that change on a running cluster, by what they are called in a plan. A finished `up` notes them.
Json live_settings(const Cluster& cluster);

/// `rebuild` names nodes to be made anew. Throws, with every reason, if a change cannot be made in place.
Plan make_plan(const Cluster& cluster, Sites& sites, const Journal& journal, const Strings& rebuild);

}  // namespace k8slab
