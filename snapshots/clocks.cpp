#include "snapshots/clocks.h"

#include <fmt/format.h>

#include "core/tasks.h"
#include "snapshots/embedded.h"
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

std::string tell_agent(const Instance& instance, std::optional<Ip> address, Deadlines deadline) {
  const std::string hint = "`k8slab console " + instance.domain + "` attaches to the node.";
  AgentChannel agent(instance.connection(), instance.domain);
  std::string output;
  for (const auto start = Clock::now(); since(start) < deadline(3min); check_cancelled()) {
    const auto line = agent.next_line();
    if (!line) {
      sleep_for(10ms);
    } else if (line == "ready") {
      const auto now = microseconds_now();
      agent.send_line(fmt::format("{}.{:06} {}", now / 1'000'000, now % 1'000'000, address ? address->str() : ""));
    } else if (line == "done") {
      return output;
    } else if (line == "failed") {
      throw Error("its agent failed", hint, output);
    } else {
      output = tail(output + "\n" + *line);
    }
  }
  throw Error("its agent has not answered in " + format_duration(deadline(3min)), hint, output);
}

void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter) {
  if (!cluster.traits().has_ssh) return;
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    if (instance.guest.blank) return;
    run_step(reporter, instance.guest.name, "correct its clock", [&] {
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
