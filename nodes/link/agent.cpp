#include "nodes/link/agent.h"

#include <fmt/format.h>

#include <utility>

#include "core/tasks.h"

namespace k8slab {

using namespace std::chrono_literals;

AgentCall::AgentCall(const Instance& instance, Duration timeout)
    : instance_(instance),
      timeout_(timeout),
      turn_("the agent of " + instance.mark.id + " " + instance.domain),
      channel_(std::in_place, instance.connection(), instance.domain) {}

std::string AgentCall::ask(const std::function<std::string()>& request) {
  const std::string hint = "`k8slab console " + instance_.domain + "` attaches to the node.";
  auto opened = Clock::now();
  std::string output;
  bool has_asked = false;
  for (const auto start = opened; since(start) < timeout_; check_cancelled()) {
    const auto line = channel_->next_line();
    if (!line && !has_asked && since(opened) > 2s) {
      // If we came just as the agent woke to find us gone, bash reads with no time limit until we go again.
      channel_.reset();
      sleep_for(500ms);
      channel_.emplace(instance_.connection(), instance_.domain);
      opened = Clock::now();
    } else if (!line) {
      sleep_for(10ms);
    } else if (line == "ready") {
      if (!std::exchange(has_asked, true)) channel_->send_line(request());
    } else if (!has_asked && (line == "done" || line == "failed")) {
      // The answer to an earlier request, which was given up on.
      output.clear();
    } else if (line == "done") {
      return output;
    } else if (line == "failed") {
      throw Error("its agent failed", hint, output);
    } else {
      output = tail(output + "\n" + *line);
    }
  }
  throw ConnectionError("its agent has not answered in " + format_duration(timeout_), hint, output);
}

std::string AgentCall::flush() {
  return ask([] { return "sync"; });
}

std::string AgentCall::set_clock(std::optional<Ip> address) {
  return ask([&] {
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    return fmt::format("{:.6f} {}", now.count(), address ? address->str() : "");
  });
}

std::string AgentCall::run(std::string_view script) {
  // The agent reads a byte at a time, so comments stay here.
  Strings lines = split(replace_all(std::string(script), "\\", "\\\\"), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  return ask([&] { return "run " + join(lines, "\\n"); });
}

}  // namespace k8slab
