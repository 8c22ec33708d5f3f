#include "core/http.h"

#include <gmock/gmock.h>

#include "tests/support/support.h"
#include "tests/support/test_server.h"

namespace k8slab {
namespace {

TEST(Http, ARefusalReadsTheSameEachTime) {
  const std::string closed = TestServer([](const std::string&) { return ""; }).url();
  const std::string error = error_of([&] { send({.url = closed}); });
  EXPECT_THAT(error, testing::HasSubstr("Failed to connect to 127.0.0.1"));
  EXPECT_THAT(error, testing::Not(testing::HasSubstr(" ms")));
}

}  // namespace
}  // namespace k8slab
