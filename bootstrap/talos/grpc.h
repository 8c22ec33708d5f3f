#pragma once

#include "core/text.h"

namespace k8slab {

/// A message behind the five bytes that gRPC puts before it.
std::string grpc_frame(const std::string& message);
Strings grpc_messages(std::string_view body);

}  // namespace k8slab
