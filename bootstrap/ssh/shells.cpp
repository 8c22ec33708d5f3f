#include "bootstrap/ssh/shells.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "core/log.h"
#include "core/tasks.h"

namespace k8slab {

using namespace std::chrono_literals;

void NodeShells::connect(const Context& context, const Node& node) {
  const SshLogin login{cluster_.ssh_user, keys_.login_key, keys_.node_keys.at(node.name).host_public_key};
  wait_until("an answer", context.deadline(4min), [&]() -> Pending {
    SshSession fresh(context.reach(node, 22), login, std::min<Duration>(context.deadline(10s), 1min));
    const std::scoped_lock lock(mutex_);
    sessions_.insert_or_assign(node.name, std::move(fresh));
    return {};
  });
}

SshSession& NodeShells::session(const Node& node) {
  const std::scoped_lock lock(mutex_);
  return sessions_.at(node.name);
}

std::string NodeShells::run(const Node& node, const Strings& command, Duration timeout,
                            const std::optional<Path>& input) {
  log_debug(fmt::format("{}: {}", node.name, shell_command(command)));
  const auto send_input = [&](const ChunkSink& sink) {
    if (input) File(*input, O_RDONLY).read(sink);
  };
  const auto masked = [&](const std::string& text) { return replace_all(text, secret_, "(secret)"); };
  CommandResult result;
  try {
    result = session(node).run_as_root(command, timeout, send_input);
  } catch (Error& error) {
    error.evidence = masked(error.evidence);
    throw;
  }
  std::string output = masked(result.output);
  if (result.exit_code == 0) return output;
  log_debug(output);
  throw Error(fmt::format("{} exited with code {}", Path(command.front()).filename().string(), result.exit_code),
              fmt::format("Look around with `k8slab ssh {}`. `k8slab up` carries on from here.", node.domain),
              tail(output));
}

}  // namespace k8slab
