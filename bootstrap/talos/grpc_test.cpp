#include "bootstrap/talos/grpc.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

using namespace std::string_literals;

TEST(Grpc, FramesMessagesAndRefusesTruncation) {
  const std::string frame = grpc_frame("yes");
  EXPECT_EQ(frame, "\0\0\0\0\3yes"s);
  EXPECT_EQ(grpc_messages(frame + grpc_frame("")), (Strings{"yes", ""}));
  for (std::size_t size = 1; size < frame.size(); ++size)
    EXPECT_THAT(error_of([&] { grpc_messages(frame.substr(0, size)); }), HasSubstr("malformed"));
}

}  // namespace
}  // namespace k8slab
