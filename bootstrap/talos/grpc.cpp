#include "bootstrap/talos/grpc.h"

#include "core/error.h"

namespace k8slab {

std::string grpc_frame(const std::string& message) {
  std::string frame(1, '\0');
  for (int shift = 24; shift >= 0; shift -= 8) frame += static_cast<char>(message.size() >> shift);
  return frame + message;
}

Strings grpc_messages(std::string_view body) {
  constexpr std::size_t header = 5;
  Strings messages;
  while (!body.empty()) {
    std::size_t size = 0;
    for (const char byte : body.substr(1, header - 1)) size = size << 8 | static_cast<unsigned char>(byte);
    // No compression was offered, so a frame must not claim any.
    if (body.front() != 0 || body.size() < header + size) throw Error("the Talos API sent a malformed message");
    messages.emplace_back(body.substr(header, size));
    body.remove_prefix(header + size);
  }
  return messages;
}

}  // namespace k8slab
