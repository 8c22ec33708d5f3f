#include "bootstrap/talos/protobuf.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

using namespace std::string_literals;

TEST(Protobuf, WritesWhatTalosctlWrites) {
  EXPECT_EQ(grpc_frame({}), "\0\0\0\0\0"s);
  EXPECT_EQ(grpc_frame(Message().add(1, 0xfedcba9876543210)),
            "\0\0\0\0\x0b\x08\x90\xe4\xd0\xb2\x87\xd3\xae\xee\xfe\x01"s);
  EXPECT_EQ(Message().add(1, "system").add(2, "etcd").add(5, -1).bytes(),
            "\x0a\x06system\x12\x04"s + "etcd\x28\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
}

TEST(Protobuf, SkipsUnknownFieldsAndRefusesTruncation) {
  const std::string frame = "\0\0\0\0\x0a\x4d\1\2\3\4\x12\x03yes"s;
  EXPECT_EQ(grpc_messages(frame + frame).at(1).text(2), "yes");
  for (std::size_t size = 1; size < frame.size(); ++size)
    EXPECT_THAT(error_of([&] { grpc_messages(frame.substr(0, size)); }), HasSubstr("malformed"));
  EXPECT_THAT(error_of([] { return Message("\x12\xff\xff\xff\xff\x0f"); }), HasSubstr("malformed"));
}

}  // namespace
}  // namespace k8slab
