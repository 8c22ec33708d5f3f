#include "virt/machine_state.h"

#include <gtest/gtest.h>

namespace k8slab {
namespace {

std::string domain_with_disk_on(const std::string& bus) {
  return "<domain><memory unit='KiB'>2097152</memory><devices><disk><target bus='virtio'/></disk><disk><target bus='" +
         bus + "'/></disk></devices></domain>";
}

TEST(MachineState, TellsWhatASaveNeeds) {
  EXPECT_TRUE(has_nvme_disk(domain_with_disk_on("nvme")));
  EXPECT_FALSE(has_nvme_disk(domain_with_disk_on("scsi")));
  EXPECT_EQ(largest_saved_memory(domain_with_disk_on("scsi")), 2 * GiB + 40 * MiB);
}

}  // namespace
}  // namespace k8slab
