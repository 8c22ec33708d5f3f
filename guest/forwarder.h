#pragma once

#include <memory>

#include "core/endpoint.h"
#include "core/text.h"

namespace k8slab {

/// A TCP socket that listens.
class Listener {
 public:
  /// Port 0 takes any free port.
  explicit Listener(const Endpoint& endpoint);
  /// Takes over one that this process was started with.
  explicit Listener(int descriptor);
  Listener(Listener&& other) noexcept;
  ~Listener();

  const Endpoint& local() const { return local_; }
  int descriptor() const { return descriptor_; }

 private:
  Endpoint local_;
  int descriptor_;
};

/// Accepts TCP connections and passes each on to the target, on one thread, for as long as this object lives.
class Forwarder {
 public:
  /// `jump` is an ssh command that logs in on a machine that reaches the target; empty to connect directly.
  Forwarder(Listener listener, const Endpoint& target, Strings jump);
  ~Forwarder();

  const Endpoint& local() const { return listener_.local(); }

 private:
  class Loop;

  Listener listener_;
  std::unique_ptr<Loop> loop_;
};

/// Each connection takes two descriptors, and the usual limit is 1,024.
void allow_many_connections();

}  // namespace k8slab
