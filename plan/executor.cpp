#include "plan/executor.h"

#include <algorithm>

#include "core/tasks.h"
#include "plan/changes.h"

namespace k8slab {
namespace {

constexpr std::string_view nothing_was_changed = "Nothing was changed.";

/// Returns the plan as it stands once no other cluster can get in its way.
const Plan& prepare(Site& site, const Confirm& confirm, Phases& phases) {
  const Plan* plan = nullptr;
  phases.run("check", [&] {
    site.lock();
    plan = &site.plan();
    site.check();
  });
  const Strings agreed = losses_in(*plan);
  if (!agreed.empty()) confirm(agreed);
  if (plan->cluster) phases.run("download", [&] { site.fetch(); });

  // Another cluster may have taken an address or the memory meanwhile, and a stopped pool shows its volumes only now.
  phases.run("define", [&] {
    site.begin_claiming();
    plan = &site.plan();
    site.check();
    for (const auto& loss : losses_in(*plan)) {
      if (std::ranges::count(agreed, loss) > 0) continue;
      throw Error("the cluster's volumes are not as they seemed, perhaps because their pool was stopped",
                  "`k8slab plan` shows what would be done now.");
    }
    if (plan->cluster) site.fetch();
  });
  return *plan;
}

/// Whether the file has networks or nodes that are not there yet.
bool claims_addresses(const Plan& plan) {
  return std::ranges::any_of(plan.all<step::DefineNetwork>(), &step::DefineNetwork::is_new) ||
         !plan.all<step::DefineNode>().empty() || !plan.all<step::Refit>().empty();
}

}  // namespace

void execute(Site& site, const Confirm& confirm, Phases& phases, Reached& reached) {
  reached = Reached::nothing_changed;
  const Plan* plan = nullptr;
  try {
    plan = &prepare(site, confirm, phases);
  } catch (const UsageError&) {
    throw;
  } catch (Error& error) {
    if (!contains(error.hint, nothing_was_changed))
      error.hint = trim(std::string(nothing_was_changed) + " " + error.hint);
    throw;
  }

  const auto run = [&](const PlanStep& step) {
    check_cancelled();
    reached = std::max(reached, Reached::machines_changed);
    site.run(step);
    if (step.is<step::Boot>()) reached = Reached::guests_started;
  };
  const auto run_stage = [&](const char* phase, const Steps& steps) {
    if (!steps.empty()) phases.run(phase, [&] { std::ranges::for_each(steps, run); });
  };
  run_stage("define", plan->replacement);
  if (!claims_addresses(*plan)) site.end_claiming();
  run_stage("restore", plan->revival);
  run_stage("define", plan->definitions);
  site.end_claiming();
  run_stage("volumes", plan->volumes);
  std::ranges::for_each(plan->rollout, run);
}

}  // namespace k8slab
