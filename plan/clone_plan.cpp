#include "plan/clone_plan.h"

#include <fmt/format.h>

#include "core/error.h"
#include "plan/changes.h"

namespace k8slab {
namespace {

constexpr const char* change_the_original =
    "Nothing was changed. Undo them in the file; or make them in the original, save a new snapshot, and clone that.";

template <typename Kind, typename... Kinds>
constexpr bool is_one_of = (std::is_same_v<Kind, Kinds> || ...);

/// Sorts the steps into those that a clone takes, and those that would change its machines or its networks.
struct CloneSorter {
  Plan kept;
  Plan refused;

  template <typename Kind>
  void operator()(Kind it) {
    if constexpr (is_one_of<Kind, step::ForgetWork, step::Heal, step::SetLifetime>) {
      kept.definitions.emplace_back(it);
    } else if constexpr (is_one_of<Kind, step::DefineNetwork, step::DefineNode, step::NameDisks, step::AdmitNodes,
                                   step::DeleteDisk, step::Refit, step::Upgrade, step::UpgradeImage, step::Reconfigure,
                                   step::RemoveNode>) {
      refused.rollout.emplace_back(it);
    } else if constexpr (std::is_constructible_v<GuestStep, Kind>) {
      // Its segments have no DHCP.
      if constexpr (std::is_same_v<Kind, step::Boot>) it.awaiting_lease.clear();
      kept.rollout.emplace_back(it);
    }
  }
};

}  // namespace

Plan make_clone_plan(Cluster cluster, const Observed& observed, const Strings& rebuild) {
  Plan whole;
  try {
    whole = make_plan(std::move(cluster), observed, rebuild);
  } catch (const UsageError&) {
    throw;
  } catch (Error& error) {
    error.hint = change_the_original;
    throw;
  }
  CloneSorter sorter{{whole.cluster}, {whole.cluster}};
  whole.visit(std::ref(sorter));
  Strings reasons;
  for (const auto& change : changes_of(sorter.refused))
    reasons.push_back(
        fmt::format("{} {}{}", change.action, change.subject, change.detail.empty() ? "" : ": " + change.detail));
  if (reasons.empty()) return sorter.kept;
  throw Error("a clone keeps the machines and the networks of its snapshot, so these changes cannot be made:\n  " +
                  join(reasons, "\n  "),
              change_the_original);
}

}  // namespace k8slab
