#include "snapshots/clocks.h"

#include "core/tasks.h"
#include "snapshots/agent.h"
#include "snapshots/embedded.h"
#include "snapshots/talos_guest.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

std::int64_t microseconds_now() {
  return std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

/// For a node that has no agent.
void correct_clock(SshSession session, Duration timeout) {
  // Told a difference rather than a time, the guest may take as long as it likes to start the command.
  const std::string said =
      split(trim(session.run("bash -c 'echo ${EPOCHREALTIME//[!0-9]/}'", timeout).output), '\n').back();
  const auto shown = parse_unsigned(said);
  if (!shown) throw Error("its bash did not tell the time");
  const auto behind = microseconds_now() - static_cast<std::int64_t>(*shown);
  const auto result = session.run_as_root(
      {"bash", "-c", std::string(embedded::set_clock_sh), "set-clock", std::to_string(behind)}, timeout);
  if (result.exit_code != 0) throw Error("its clock cannot be set", "", tail(result.output));
}

}  // namespace

void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter) {
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    const bool is_talos = !cluster.traits().has_ssh;
    if (instance.guest.blank || (is_talos && instance.mark.fact(talos_clone_fact).empty())) return;
    run_step(reporter, instance.guest.name, "correct its clock", [&] {
      if (is_talos) return set_talos_clock(cluster, instance, deadline, reporter);
      if (!instance.mark.fact(agent_fact).empty()) {
        tell_agent(instance, {}, deadline);
        return;
      }
      wait_until("SSH", deadline(1min), [&]() -> Pending {
        correct_clock(cluster.log_in(instance, deadline(10s)), deadline(20s));
        return {};
      });
    });
  });
}

}  // namespace k8slab
