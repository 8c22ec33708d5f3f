#include "guest/router.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(Router, TakesNoNamesakeOfAGuestsSubnetForAWayToIt) {
  const Ip guest = *Ip::parse("192.168.122.10");
  const Cidr subnet = *Cidr::parse("192.168.122.0/24");
  const Route on_link{subnet, "virbr0"};
  const Route by_gateway{subnet, "eth0", true};
  EXPECT_FALSE(is_reached_directly(guest, {on_link}, {{subnet}}));
  EXPECT_FALSE(is_reached_directly(guest, {by_gateway}, {{subnet}}));
  EXPECT_TRUE(is_reached_directly(guest, {by_gateway}, {{subnet, true}}));
  EXPECT_FALSE(is_reached_directly(guest, {{*Cidr::parse("192.168.0.0/16"), "tun0", true}, on_link}, {{subnet, true}}));
  // On a bridge, the guest is a neighbour like any other.
  EXPECT_TRUE(is_reached_directly(guest, {on_link}, {}));
  EXPECT_FALSE(is_reached_directly(guest, {}, {}));
}

}  // namespace

}  // namespace k8slab
