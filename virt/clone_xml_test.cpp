#include "virt/clone_xml.h"

#include <fmt/format.h>

#include "tests/support/support.h"

namespace k8slab {
namespace {

std::string saved_domain(const std::string& type, const std::string& cpu_mode, const std::string& more_devices = {}) {
  return fmt::format(R"(<domain type="{}"><name>lab-cp-0</name><uuid>old</uuid><genid>old</genid>
<os><type machine="pc-q35-7.2">hvm</type></os><cpu mode="{}"/><seclabel/><devices><emulator>/old/qemu</emulator>
<disk><source file="/old/lab-cp-0.qcow2"/></disk>
<interface><mac address="52:54:00:00:00:01"/><source network="lab-main"/><filterref filter="k8slab.lab.main"/></interface>
{}</devices></domain>)",
                     type, cpu_mode, more_devices);
}

const Replacements for_the_clone{.name = "try-cp-0",
                                 .uuid = "new",
                                 .files = {{"lab-cp-0.qcow2", "/new/try-cp-0.qcow2"}},
                                 .networks = {{"lab-main", "try-main"}},
                                 .access = AccessInterface{"try.access", Mac{0x525400000002}}};
const Offer same_host{.cpu_signature = "first", .machine_types = {"pc-q35-7.2"}};

TEST(CloneXml, KeepsNothingOfTheOriginalAndOnlyItsDefinitionGainsAnInterface) {
  const std::string saved = saved_domain("kvm", "host-passthrough");
  const std::string definition = cloned_definition(saved, for_the_clone, same_host);
  const std::string memory = cloned_memory_xml(saved, for_the_clone);
  for (const auto& xml : {definition, memory}) {
    EXPECT_THAT(xml, AllOf(Not(HasSubstr("lab-")), Not(HasSubstr("old")), Not(HasSubstr("seclabel")),
                           Not(HasSubstr("filterref")), HasSubstr("/new/try-cp-0.qcow2"), HasSubstr("try-main")));
  }
  EXPECT_THAT(definition, HasSubstr("try.access"));
  EXPECT_THAT(memory, Not(HasSubstr("try.access")));
}

TEST(CloneXml, RefusesADeviceThatItWouldShareWithTheOriginal) {
  const StringMap rows{{R"(<disk><source file="/home/mine.img"/></disk>)", "the file mine.img"},
                       {R"(<interface><source network="office"/></interface>)", "an interface on office"}};
  for (const auto& row : rows) {
    EXPECT_THAT(error_of([&] { cloned_memory_xml(saved_domain("kvm", "custom", row.first), for_the_clone); }),
                HasSubstr(row.second));
  }
}

TEST(CloneXml, MemoryResumesOnlyWhereItsMachineCanRun) {
  struct Row {
    std::string xml;
    Offer offer;
    std::string obstacle;
  };
  const Offer other_cpu{.cpu_signature = "second", .machine_types = same_host.machine_types};
  const std::vector<Row> rows{
      {saved_domain("kvm", "host-passthrough"), same_host, ""},
      {saved_domain("kvm", "host-passthrough"), other_cpu, "the CPU first"},
      {saved_domain("kvm", "custom"), other_cpu, ""},
      {saved_domain("qemu", "maximum"), other_cpu, ""},
      {saved_domain("kvm", "custom"), {{.kvm = false}, "first", same_host.machine_types}, "under KVM"},
      {saved_domain("qemu", "custom"), {.machine_types = {"pc-q35-6.0"}}, "the machine type pc-q35-7.2"}};
  for (const auto& row : rows) {
    const std::string found = obstacle_to_resuming(row.xml, "first", row.offer);
    EXPECT_EQ(found.empty(), row.obstacle.empty()) << found;
    EXPECT_THAT(found, HasSubstr(row.obstacle));
  }
}

}  // namespace

}  // namespace k8slab
