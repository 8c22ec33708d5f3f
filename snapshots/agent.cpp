#include "snapshots/agent.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "core/tasks.h"
#include "virt/channel.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// `request` is called when the agent is ready for it.
std::string converse(const Instance& instance, const std::function<std::string()>& request, Duration timeout) {
  const std::string hint = "`k8slab console " + instance.domain + "` attaches to the node.";
  std::optional<AgentChannel> agent(std::in_place, instance.connection(), instance.domain);
  auto opened = Clock::now();
  std::string output;
  bool has_asked = false;
  for (const auto start = opened; since(start) < timeout; check_cancelled()) {
    const auto line = agent->next_line();
    if (!line && !has_asked && since(opened) > 2s) {
      // If we came just as the agent woke to find us gone, bash reads with no time limit until we go again.
      agent.reset();
      sleep_for(500ms);
      agent.emplace(instance.connection(), instance.domain);
      opened = Clock::now();
    } else if (!line) {
      sleep_for(10ms);
    } else if (line == "ready") {
      if (!std::exchange(has_asked, true)) agent->send_line(request());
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
  throw Error("its agent has not answered in " + format_duration(timeout), hint, output);
}

}  // namespace

std::string tell_agent(const Instance& instance, std::optional<Ip> address, Deadlines deadline) {
  const auto request = [&] {
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    return fmt::format("{:.6f} {}", now.count(), address ? address->str() : "");
  };
  return converse(instance, request, deadline(3min));
}

void flush_disks(const ExistingCluster& cluster, Reporter& reporter) {
  const Duration timeout = cluster.deadlines({})(30s);
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    try {
      if (is_agent_running(instance.connection(), instance.domain)) {
        converse(instance, [] { return "sync"; }, timeout);
      } else if (!instance.mark.fact(talos_clone_fact).empty() && !instance.guest.blank && cluster.is_formed()) {
        cluster.talos(instance, timeout).run({"sync"});
      }
    } catch (const Error& error) {
      reporter.warn(fmt::format(
          "{} has not flushed its disks, so if its memory cannot be resumed, it lacks its latest writes: {}",
          instance.guest.name, error.message));
    }
  });
}

}  // namespace k8slab
