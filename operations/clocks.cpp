#include "operations/clocks.h"

#include <fmt/core.h>

#include "core/tasks.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

void correct_clock(SshSession session, Duration timeout) {
  // Told a difference rather than a time, the guest may take as long as it likes to start the command.
  const auto shown = parse_unsigned(split(trim(session.run("date +%s%3N", timeout).output), '\n').back());
  if (!shown) throw Error("its `date` did not tell the time");
  const auto now = std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch());
  const double behind = std::chrono::duration<double>(now - Duration(*shown)).count();
  const auto result = session.run_as_root({"date", "--set", fmt::format("{:+.3f} seconds", behind)}, timeout);
  if (result.exit_code != 0) throw Error("its clock cannot be set", "", tail(result.output));
}

}  // namespace

void correct_clocks(const Lab& lab, Deadlines deadline, Reporter& reporter) {
  if (lab.is_talos()) return;
  for_each_parallel(lab.members, [&](const Member& member) {
    if (member.node.blank) return;
    run_step(reporter, member.node.name, "correct its clock", [&] {
      wait_until("SSH", deadline(1min), [&]() -> Pending {
        correct_clock(lab.log_in(member, deadline(10s)), deadline(20s));
        return {};
      });
    });
  });
}

}  // namespace k8slab
