#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace k8slab {

/// As much of Protocol Buffers' wire format, and of gRPC's framing, as the Talos API needs.
class Message {
 public:
  Message() = default;
  /// Throws if the bytes are not a message.
  explicit Message(std::string_view bytes);

  /// An absent field reads as zero or empty.
  std::uint64_t number(int field) const;
  std::string text(int field) const;
  Message message(int field) const { return Message(text(field)); }
  std::vector<Message> messages(int field) const;

  Message& add(int field, std::uint64_t value);
  Message& add(int field, const std::string& value);
  std::string bytes() const;

 private:
  struct Field {
    std::uint64_t number;
    bool is_text;
    std::uint64_t value;
    std::string text;
  };

  std::vector<Field> fields_;
};

std::string grpc_frame(const Message& message);
std::vector<Message> grpc_messages(std::string_view body);

}  // namespace k8slab
