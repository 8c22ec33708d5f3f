#pragma once

#include <mutex>

#include "bootstrap/context.h"
#include "bootstrap/ssh/keys.h"

namespace k8slab {

/// One SSH connection to each node, for running commands as root. Each node may be used by one thread at a time.
class NodeShells {
 public:
  /// `secret` is masked in all output.
  NodeShells(const Cluster& cluster, const SshKeys& keys, std::string secret)
      : cluster_(cluster), keys_(keys), secret_(std::move(secret)) {}

  /// Waits for the node to answer, and replaces any earlier connection to it.
  void connect(const Context& context, const Node& node);

  /// Returns the command's output. Its failure carries the end of that output.
  std::string run(const Node& node, const Strings& command, Duration timeout, const std::optional<Path>& input = {});

 private:
  SshSession& session(const Node& node);

  const Cluster& cluster_;
  const SshKeys& keys_;
  std::string secret_;
  std::mutex mutex_;
  std::map<std::string, SshSession> sessions_;
};

}  // namespace k8slab
