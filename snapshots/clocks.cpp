#include "snapshots/clocks.h"

#include "core/tasks.h"
#include "snapshots/embedded.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

void correct_clock(SshSession session, Duration timeout, const Strings& then) {
  // Told a difference rather than a time, the guest may take as long as it likes to start the command.
  const std::string said =
      split(trim(session.run("bash -c 'echo ${EPOCHREALTIME//[!0-9]/}'", timeout).output), '\n').back();
  const auto shown = parse_unsigned(said);
  if (!shown) throw Error("its bash did not tell the time");
  const auto now = std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now());
  const auto behind = now.time_since_epoch().count() - static_cast<std::int64_t>(*shown);
  Strings command{"bash", "-c", std::string(embedded::set_clock_sh), "set-clock", std::to_string(behind)};
  command.insert(command.end(), then.begin(), then.end());
  if (const auto result = session.run_as_root(command, timeout); result.exit_code != 0)
    throw Error("the command failed on the node", "", tail(result.output));
}

}  // namespace

void correct_clocks(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter, const Strings& then) {
  if (!cluster.traits().has_ssh) return;
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    if (instance.guest.blank) return;
    run_step(reporter, instance.guest.name, "correct its clock", [&] {
      wait_until("SSH", deadline(3min), [&]() -> Pending {
        correct_clock(cluster.log_in(instance, deadline(10s)), deadline(20s), then);
        return {};
      });
    });
  });
}

}  // namespace k8slab
