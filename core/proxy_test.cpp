#include "core/proxy.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(NoProxy, TakesTheFormsThatGoDoes) {
  const auto beside_loopback = [](const std::string& list) {
    return replace_all(no_proxy_for_curl(list, "corp.test", "5000"), "localhost,127.0.0.0/8,::1", "");
  };
  EXPECT_EQ(beside_loopback(","), "");
  EXPECT_EQ(beside_loopback("*.Hub.test, .b.test,10.0.0.0/8,fd00::/8,fd00::1"),
            ",.hub.test,.b.test,10.0.0.0/8,fd00::/8,fd00::1");
  EXPECT_EQ(beside_loopback("a.test:5000,b.test:443,[fd00::1]:5000,[fd00::2]"), ",a.test,fd00::1,fd00::2");
  EXPECT_EQ(beside_loopback("*.corp.test"), "");
  EXPECT_EQ(beside_loopback("a.test,*"), "*");
}

}  // namespace
}  // namespace k8slab
