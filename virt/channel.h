#pragma once

#include "virt/connection.h"

struct _virStream;

namespace k8slab {

inline constexpr const char* agent_channel = "org.k8slab.agent";

/// Whether the guest has the channel open.
bool is_agent_running(const Connection& connection, const std::string& domain);

/// Lines to and from the agent of a domain that runs or is paused. They go through libvirt, and need no network.
class AgentChannel {
 public:
  AgentChannel(const Connection& connection, const std::string& domain);

  void send_line(const std::string& line);
  /// Nothing if no whole line has come yet.
  std::optional<std::string> next_line();

 private:
  std::string action_;
  Connection::Loan connection_;
  std::unique_ptr<_virStream, void (*)(_virStream*)> stream_;
  std::string received_;
};

}  // namespace k8slab
