#include "virt/machine_state.h"

#include <gtest/gtest.h>

namespace k8slab {
namespace {

std::string domain_with(const std::string& device) {
  return "<domain><name>a</name><memory unit='KiB'>2097152</memory><devices><disk><source file='/p/a.qcow2'/></disk>"
         "<disk><source file='/p/lab.payload.iso'/><readonly/></disk>" +
         device + "</devices></domain>";
}

TEST(MachineState, TellsWhatASaveNeeds) {
  EXPECT_EQ(largest_saved_memory(domain_with("")), 2 * GiB + 40 * MiB);
}

TEST(MachineState, EachDeviceSaysWhetherItCanBeSavedAndCloned) {
  const std::vector<Strings> rows{
      {"<tpm><backend type='emulator'/></tpm><iommu/>", "", ""},
      {"<disk><source file='/p/a.data0.qcow2'/><target bus='nvme'/></disk>", "NVMe", ""},
      {"<interface type='network'><model type='igb'/></interface>", "igb", ""},
      {"<hostdev/>", "of the host", "<hostdev>"},
      {"<disk><source file='/p/lab.san.shared'/><shareable/></disk>", "shared disk", "not k8slab's"},
      {"<disk><source file='/mine.img'/></disk>", "not k8slab's", "not k8slab's"},
      {"<disk><source file='/mine.iso'/><readonly/></disk>", "", "not k8slab's"},
      {"<vsock/>", "", "<vsock>"}};
  for (const auto& row : rows) {
    const auto expect = [&](const std::string& part, const std::string& words) {
      EXPECT_TRUE(words.empty() ? part.empty() : contains(part, words)) << row[0] << ": " << part;
    };
    expect(part_that_cannot_be_saved(domain_with(row[0])), row[1]);
    expect(part_that_cannot_be_cloned(domain_with(row[0])), row[2]);
  }
}

}  // namespace
}  // namespace k8slab
