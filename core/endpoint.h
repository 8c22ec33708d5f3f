#pragma once

#include <string>

namespace k8slab {

/// Where to open a TCP connection: a node's own address and port, or the near end of a tunnel to it.
struct Endpoint {
  std::string host;
  int port = 0;

  std::string str() const {
    return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
  }
  std::string https_url() const { return "https://" + str(); }
};

}  // namespace k8slab
