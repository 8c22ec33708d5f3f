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

TEST(Panic, OfAQuietKernelIsToldOfUntilItIsShutDown) {
  const std::string quiet_boot = "\r\nlab-cp-0 login: ";
  EXPECT_TRUE(panic_in("[   60.000000] reboot: Power down\r\n" + quiet_boot + panic + quiet_boot));
  for (const char* end : {"[   60.000000] reboot: Power down\r\n", "[   60.000000] reboot: Restarting system\r\n"}) {
    EXPECT_FALSE(panic_in(panic + quiet_boot + end)) << end;
    EXPECT_TRUE(panic_in(panic + boot + end)) << end;
  }
}

TEST(Panic, LeavesTheNodeStuckIfNothingFollowsItsLastLine) {
  const std::string end = "[   90.200000] ---[ end Kernel panic - not syncing: sysrq triggered crash ]---\r\n";
  EXPECT_TRUE(panic_in(boot + panic + end).value().is_stuck);
  EXPECT_FALSE(panic_in(boot + panic + end + boot).value().is_stuck);
}

TEST(Panic, IsSpuriousOnlyAtABreakpointBeforeAnyModule) {
  const std::string oops = "[    1.950000] Oops: int3: 0000 [#1] PREEMPT SMP NOPTI\r\n";
  const std::string early = "[    1.950000] Modules linked in:\r\n";
  const std::string late = "[    9.950000] Modules linked in: virtio_blk\r\n";
  const std::string end = "[    9.960000] ---[ end Kernel panic - not syncing: Fatal exception in interrupt ]---\r\n";
  EXPECT_TRUE(panic_in(oops + early + end).value().is_spurious);
  EXPECT_TRUE(panic_in(oops + late + end + oops + early + end).value().is_spurious);
  EXPECT_FALSE(panic_in(oops + late + end).value().is_spurious);
  EXPECT_FALSE(panic_in(oops + early + end + boot).value().is_spurious);
  EXPECT_FALSE(panic_in(oops + early + end + early + end).value().is_spurious);
}

}  // namespace

}  // namespace k8slab
