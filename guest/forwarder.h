#pragma once

#include <thread>

#include "core/endpoint.h"
#include "core/text.h"

namespace k8slab {

/// Accepts TCP connections and passes each on to the target, for as long as this object lives.
class Forwarder {
 public:
  /// `jump` is an ssh command that logs in on a machine that reaches the target; empty to connect directly.
  /// Port 0 takes any free port.
  Forwarder(const Endpoint& listen_on, Endpoint target, Strings jump);
  Forwarder(const Forwarder&) = delete;
  Forwarder& operator=(const Forwarder&) = delete;
  ~Forwarder();

  const Endpoint& local() const { return local_; }

 private:
  void serve(const std::stop_token& stop) const;

  Endpoint local_;
  Endpoint target_;
  Strings jump_;
  int listener_;
  std::jthread acceptor_;
};

}  // namespace k8slab
