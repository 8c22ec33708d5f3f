#include "bootstrap/talos/protobuf.h"

#include <utility>

#include "core/error.h"

namespace k8slab {
namespace {

enum WireType : std::uint64_t { varint = 0, fixed64 = 1, length_delimited = 2, fixed32 = 5 };

[[noreturn]] void malformed() {
  throw Error("the Talos API sent a malformed message");
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) malformed();
  const auto taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take(bytes, 1).front());
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  malformed();
}

void put_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

}  // namespace

Message::Message(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::uint64_t key = take_varint(bytes);
    const std::uint64_t type = key & 7;
    if (type == varint) {
      fields_.push_back({key >> 3, false, take_varint(bytes)});
    } else if (type == length_delimited) {
      const std::uint64_t size = take_varint(bytes);
      fields_.push_back({key >> 3, true, 0, std::string(take(bytes, size))});
    } else if (type == fixed64 || type == fixed32) {
      take(bytes, type == fixed64 ? 8 : 4);
    } else {
      malformed();
    }
  }
}

std::uint64_t Message::number(int field) const {
  std::uint64_t value = 0;
  for (const auto& entry : fields_) {
    if (std::cmp_equal(entry.number, field)) value = entry.value;
  }
  return value;
}

std::string Message::text(int field) const {
  std::string value;
  for (const auto& entry : fields_) {
    if (std::cmp_equal(entry.number, field)) value = entry.text;
  }
  return value;
}

std::vector<Message> Message::messages(int field) const {
  std::vector<Message> found;
  for (const auto& entry : fields_) {
    if (std::cmp_equal(entry.number, field)) found.emplace_back(entry.text);
  }
  return found;
}

Message& Message::add(int field, std::uint64_t value) {
  fields_.push_back({static_cast<std::uint64_t>(field), false, value});
  return *this;
}

Message& Message::add(int field, const std::string& value) {
  fields_.push_back({static_cast<std::uint64_t>(field), true, 0, value});
  return *this;
}

std::string Message::bytes() const {
  std::string bytes;
  for (const auto& entry : fields_) {
    put_varint(bytes, entry.number << 3 | (entry.is_text ? length_delimited : varint));
    put_varint(bytes, entry.is_text ? entry.text.size() : entry.value);
    bytes += entry.text;
  }
  return bytes;
}

std::string grpc_frame(const Message& message) {
  const std::string bytes = message.bytes();
  std::string frame(1, '\0');
  for (int shift = 24; shift >= 0; shift -= 8) frame += static_cast<char>(bytes.size() >> shift);
  return frame + bytes;
}

std::vector<Message> grpc_messages(std::string_view body) {
  std::vector<Message> messages;
  while (!body.empty()) {
    // No compression was offered, so a frame must not claim any.
    if (take(body, 1).front() != 0) malformed();
    std::uint64_t size = 0;
    for (const char byte : take(body, 4)) size = size << 8 | static_cast<unsigned char>(byte);
    messages.emplace_back(take(body, size));
  }
  return messages;
}

}  // namespace k8slab
