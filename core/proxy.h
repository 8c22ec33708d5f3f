#pragma once

#include <string>

namespace k8slab {

/// A `no_proxy` that is written for Docker, Helm and other programs in Go, as libcurl needs it for a request to this
/// host and port. Loopback is always among it.
std::string no_proxy_for_curl(const std::string& list, const std::string& host, const std::string& port);

}  // namespace k8slab
