#pragma once

#include "plan/plan.h"

namespace k8slab {

/// What a step means to the user.
struct Change {
  /// add, change, restart, start, heal, upgrade, rebuild, remove, apply, run, restore, clone or finish.
  std::string action;
  std::string subject;
  std::string detail;
  bool destroys_data = false;

  std::string str() const { return action + " " + subject + (detail.empty() ? "" : ": " + detail); }
  bool operator==(const Change&) const = default;
};

using Changes = std::vector<Change>;

/// In the order in which they are made. Steps that only wait, check or keep records have none.
Changes changes_of(const Plan& plan);
Changes changes_of(const PlanStep& step, const Plan& plan);
/// Those that come after the start.
Changes changes_of_the_file(const Plan& plan);

/// A line for each change that destroys data, and that the user must therefore agree to.
Strings losses_in(const Plan& plan);

}  // namespace k8slab
