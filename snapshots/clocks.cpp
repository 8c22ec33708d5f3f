#include "snapshots/clocks.h"

#include "core/tasks.h"
#include "snapshots/agent.h"
#include "snapshots/embedded.h"
#include "snapshots/talos_guest.h"
#include "virt/channel.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

std::int64_t microseconds_now() {
  return std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

/// For a node that has no agent.
void set_clock_over_ssh(SshSession session, Duration timeout) {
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

void correct_clock(const ExistingCluster& cluster, const Instance& instance, Deadlines deadline, Reporter& reporter) {
  const bool is_talos = !cluster.traits().has_ssh;
  if (instance.guest.blank || (is_talos && instance.mark.fact(talos_clone_fact).empty())) return;
  run_step(reporter, instance.guest.name, "correct its clock", [&] {
    if (is_talos) return set_talos_clock(cluster, instance, deadline, reporter);
    if (!instance.mark.fact(agent_fact).empty()) {
      tell_agent(instance, {}, deadline);
      return;
    }
    wait_until("SSH", deadline(1min), [&]() -> Pending {
      set_clock_over_ssh(cluster.log_in(instance, deadline(10s)), deadline(20s));
      return {};
    });
  });
}

}  // namespace

void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter) {
  for_each_parallel(cluster.instances,
                    [&](const Instance& instance) { correct_clock(cluster, instance, deadline, reporter); });
}

void correct_clocks_after_save(const ExistingCluster& cluster, Duration patience, Reporter& reporter) {
  if (!cluster.is_formed()) return;
  const Deadlines deadline = cluster.deadlines(cluster.deadlines({})(patience));
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    try {
      if (!instance.mark.fact(agent_fact).empty() && !is_agent_running(instance.connection(), instance.domain))
        throw Error("its agent is not running");
      correct_clock(cluster, instance, deadline, reporter);
    } catch (const Error& error) {
      reporter.warn(
          instance.guest.name +
          ": its clock is behind by the length of the save, until it next asks its time server: " + error.message);
    }
  });
}

}  // namespace k8slab
