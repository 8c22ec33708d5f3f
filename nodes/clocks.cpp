#include "nodes/clocks.h"

#include "core/tasks.h"
#include "nodes/link/link.h"

namespace k8slab {

void note_clock_behind(const Instance& instance, bool is_behind) {
  edit_domain_mark(instance.connection(), instance.domain, [&](Mark& mark) { mark.is_clock_behind = is_behind; });
}

void wake(const ExistingCluster& cluster, const Instance& instance, bool is_new_clone, Deadlines deadline,
          Reporter& reporter) {
  if (!instance.guest.blank) {
    run_step(reporter, instance.guest.name, is_new_clone ? "set its clock and its network" : "correct its clock",
             [&] { link_to({cluster, instance, deadline, reporter})->wake(is_new_clone); });
  }
  note_clock_behind(instance, false);
}

void wake_those_that_answer(const ExistingCluster& cluster, const Instances& instances, Duration patience,
                            Reporter& reporter) {
  if (!cluster.is_formed()) return;
  const Deadlines deadline = cluster.deadlines(cluster.deadlines({})(patience));
  for_each_parallel(instances, [&](const Instance& instance) {
    try {
      if (!instance.guest.blank) link_to({cluster, instance, deadline, reporter})->expect_listener();
      wake(cluster, instance, false, deadline, reporter);
    } catch (const Error& error) {
      reporter.warn(instance.guest.name +
                    ": its clock is behind, and `k8slab up` tries again to set it: " + error.message);
    }
  });
}

}  // namespace k8slab
