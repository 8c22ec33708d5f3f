#include "nodes/watch.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

const std::string boot = "[    0.000000] Linux version 6.12.0\r\n[    1.500000] systemd is running\r\n";
const std::string panic = "[   90.100000] Kernel panic - not syncing: sysrq triggered crash\r\n";

TEST(Panic, IsToldOfUntilTheBootAfterTheNext) {
  EXPECT_FALSE(panic_in(boot + boot));
  EXPECT_EQ(
      panic_in(boot + panic + boot).value().description(),
      "its kernel panicked, and it was booted again: [   90.100000] Kernel panic - not syncing: sysrq triggered crash");
  EXPECT_FALSE(panic_in(boot + panic + boot + boot));
}

TEST(Panic, LeavesTheNodeStuckIfNothingFollowsItsLastLine) {
  const std::string end = "[   90.200000] ---[ end Kernel panic - not syncing: sysrq triggered crash ]---\r\n";
  EXPECT_TRUE(panic_in(boot + panic + end).value().is_stuck);
  EXPECT_FALSE(panic_in(boot + panic + end + boot).value().is_stuck);
}

TEST(Panic, IsSpuriousOnlyAtABreakpointBeforeInit) {
  const std::string banner = "[    0.000000] Linux version 6.12.0\r\n";
  const std::string init = "[    1.900000] Run /init as init process\r\n";
  const std::string oops = "[    1.950000] Oops: int3: 0000 [#1] PREEMPT SMP NOPTI\r\n";
  const std::string end = "[    1.960000] ---[ end Kernel panic - not syncing: Fatal exception in interrupt ]---\r\n";
  EXPECT_TRUE(panic_in(banner + oops + end).value().is_spurious);
  EXPECT_TRUE(panic_in(banner + init + banner + oops + end).value().is_spurious);
  EXPECT_FALSE(panic_in(banner + init + oops + end).value().is_spurious);
  EXPECT_FALSE(panic_in(banner + oops + end + banner).value().is_spurious);
  EXPECT_FALSE(panic_in(banner + oops + end + banner + end).value().is_spurious);
  EXPECT_FALSE(panic_in(oops + end).value().is_spurious) << "its start is out of sight";
}

}  // namespace

}  // namespace k8slab
