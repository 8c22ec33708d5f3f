#include "bootstrap/ssh/cloud_init.h"

#include <fmt/format.h>

#include "bootstrap/embedded.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// Empty while the node is shutting down.
std::string lasting_boot(const Context& context, NodeShells& shells, const Node& node) {
  const std::string script = "[ \"$(systemctl is-system-running)\" = stopping ] || cat /proc/sys/kernel/random/boot_id";
  const std::string last_line = tail(shells.run(node, {"sh", "-c", script}, context.deadline(1min)), 1);
  return last_line.size() == 36 ? last_line : "";
}

/// Connects anew, and returns the boot that the node then stays in. `ending` is one that is known not to last.
std::string reconnect(const Context& context, NodeShells& shells, const Node& node, const std::string& ending = {}) {
  std::string boot;
  wait_until("it to boot again", context.deadline(10min), [&]() -> Pending {
    shells.connect(context, node);
    boot = lasting_boot(context, shells, node);
    return boot.empty() || boot == ending ? Pending("it is shutting down") : std::nullopt;
  });
  return boot;
}

/// Returns false if the node is about to reboot.
bool has_cloud_init_ended(const Context& context, NodeShells& shells, const Node& node) {
  const Strings command{"bash", "-c", std::string(embedded::await_cloud_init_sh), "await-cloud-init",
                        context.accepts_cloud_init_errors ? "accept" : ""};
  const std::string said = shells.run(node, command, context.deadline(15min));
  const auto verdict = said.rfind("k8slab-cloud-init: ");
  if (contains(said.substr(verdict), "failed")) {
    throw Error("cloud-init has failed",
                fmt::format("Mend `cloudInit`, and run `k8slab up --rebuild {}`. To go on with the node as it is, run "
                            "`k8slab up --accept-cloud-init-errors`.",
                            node.name),
                tail(said.substr(0, verdict)));
  }
  return contains(said.substr(verdict), "done");
}

}  // namespace

void await_cloud_init(const Context& context, NodeShells& shells, const Node& node, const Task& meanwhile) {
  constexpr int most_reboots = 3;
  std::string boot;
  for (int reboots = 0; reboots <= most_reboots; ++reboots) {
    try {
      bool has_ended = false;
      if (boot.empty()) boot = lasting_boot(context, shells, node);
      meanwhile();
      context.step(node, "wait for cloud-init", [&] { has_ended = has_cloud_init_ended(context, shells, node); });
      if (has_ended) return;
      context.step(node, "wait for the reboot that cloud-init asked for",
                   [&] { boot = reconnect(context, shells, node, boot); });
    } catch (const Error&) {
      // A reboot in the middle of cloud-init's run ends our commands, each in its own way.
      const std::string earlier = boot;
      context.step(node, "wait for SSH", [&] { boot = reconnect(context, shells, node); });
      if (boot == earlier) throw;
    }
    context.reporter.note(node.name + " has rebooted during its set-up by cloud-init");
  }
  throw Error(node.name + " keeps rebooting while cloud-init sets it up",
              fmt::format("Mend `cloudInit`, and run `k8slab up --rebuild {}`.", node.name));
}

}  // namespace k8slab
