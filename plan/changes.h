#pragma once

#include "plan/plan.h"

namespace k8slab {

/// What a step means to the user.
struct Change {
  /// add, change, restart, start, heal, upgrade, rebuild, remove, apply, run, restore or finish.
  std::string action;
  std::string subject;
  std::string detail;
  bool destroys_data = false;

  bool operator==(const Change&) const = default;
};

using Changes = std::vector<Change>;

/// In the order in which they are made. Steps that only wait, check or keep records have none.
Changes changes_of(const Plan& plan);

/// A line for each change that destroys data.
Strings losses_in(const Changes& changes);

}  // namespace k8slab
