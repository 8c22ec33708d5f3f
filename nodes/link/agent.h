#pragma once

#include "core/host_lock.h"
#include "state/instance.h"
#include "virt/channel.h"

namespace k8slab {

/// A conversation with a node's agent, through libvirt. The channel takes one caller, so others here wait for its end.
class AgentCall {
 public:
  AgentCall(const Instance& instance, Duration timeout);

  /// Each returns what the agent had to say.
  std::string flush();
  /// Has it set its clock and, if `address` is given, take that on the access interface.
  std::string set_clock(std::optional<Ip> address);
  /// Only for `Agent::scripts`.
  std::string run(std::string_view script);

 private:
  /// `request` is called when the agent is ready for it.
  std::string ask(const std::function<std::string()>& request);

  const Instance& instance_;
  Duration timeout_;
  HostLock turn_;
  std::optional<AgentChannel> channel_;
};

}  // namespace k8slab
