#include "operations/cloning.h"

#include <fmt/format.h>

#include "operations/down.h"
#include "up/up_clone.h"

namespace k8slab {
namespace {

/// As with a restore, a clone's present state goes unasked if it is to return to the snapshot that it came from.
void remove_earlier_clone(const Target& target, const std::string& source, const Confirm& confirm, Reporter& reporter) {
  const HostLock not_running(runner_lock(target.name), std::try_to_lock);
  const ClusterFolder folder(target.name);
  down(target, reporter, [&](Hypervisors& hypervisors) {
    const auto marks = marks_of(hypervisors, target.name);
    if (marks.empty()) return false;
    if (!marks.front().is_of_a_clone() || folder.id() != marks.front().id || !not_running.is_held()) {
      throw Error(fmt::format("a cluster named {} exists, and is in use or is not a clone of yours", target.name),
                  "Nothing was changed. Give the clone another name with --name.");
    }
    Strings losses;
    if (const std::string earlier = marks.front().fact(clone_of_fact); earlier != source)
      losses.push_back(fmt::format("remove {}: it is a clone of {}", target.name, earlier));
    for (const auto& name : SnapshotStore(hypervisors, folder).names())
      losses.push_back(fmt::format("remove the snapshot {}/{}", target.name, name));
    if (!losses.empty()) confirm(losses);
    return true;
  });
}

}  // namespace

UpResult up_as_clone(const CloneRequest& request, const UpOptions& options, Reporter& reporter) {
  const std::string source = request.source.name + "/" + request.snapshot;
  Phases phases(reporter);
  std::optional<Cloning> cloning;
  std::optional<Plan> plan;
  phases.run("check", [&] {
    cloning.emplace(request.source, request.snapshot, request.name);
    if (request.file) plan = plan_for_clone(*request.file, cloning->origin(), cloning->snapshot().journal);
    // `run` has claimed the name.
    if (options.runner.empty() && cloning->is_name_taken())
      remove_earlier_clone(cloning->target(), source, options.confirm, reporter);
  });
  cloning->run(Lifetime::starting_now(plan ? plan->cluster.ttl : std::nullopt, options.runner), options.timeout, phases,
               reporter);

  UpResult result;
  if (plan && !changes_of(*plan).empty()) {
    // Whatever the file changes, the snapshot keeps the data.
    result = up_clone(*request.file, cloning->target(), {.timeout = options.timeout, .confirm = [](const auto&) {}},
                      reporter);
  } else {
    result = {.cluster = ClusterFolder(request.name).expect_record().cluster, .tunnelled = cloning->is_tunnelled()};
  }
  result.changes.insert(result.changes.begin(), {"clone", "snapshot " + source});
  result.phases.insert(result.phases.begin(), phases.timings().begin(), phases.timings().end());
  return result;
}

}  // namespace k8slab
