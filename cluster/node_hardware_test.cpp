#include "tests/support/support.h"

namespace k8slab {
namespace {

std::string file_with_worker(const std::string& keys, const std::string& more = {}) {
  return "name: lab\nkubernetes: {version: 1.34.3}\nnodes: [{role: control-plane}, {role: worker, " + keys + "}]\n" +
         more;
}

TEST(NodeHardware, CellsGetWholeSockets) {
  const Node node = cluster_from(file_with_worker("cpus: 6, vm: {NUMA: 2, hostDevices: [0A:00.1]}")).nodes.back();
  EXPECT_EQ(node.vm.topology.value().sockets, 2);
  EXPECT_EQ(node.vm.topology.value().cores, 3);
  EXPECT_EQ(node.vm.host_devices.at(0).str(), "0000:0a:00.1");
}

TEST(NodeHardware, TalosGetsItsKernelSettingsAsAPatch) {
  const std::string keys = "kernel: {modules: nvme_tcp, sysctls: {vm.swappiness: 1}}, hugepages: {2Mi: 8}";
  const Node node = cluster_from(file_with_worker(keys, "distro: talos")).nodes.back();
  EXPECT_EQ(node.customisations.at(0).dump(),
            R"({"machine":{"kernel":{"modules":[{"name":"nvme_tcp"}]},"sysctls":{"vm.swappiness":"1"},)"
            R"("sysfs":{"kernel.mm.hugepages.hugepages-2048kB.nr_hugepages":"8"}}})");
  EXPECT_THAT(error_of([] { cluster_from(file_with_worker("kernel: {args: a}", "distro: talos")); }),
              HasSubstr("talos.kernelArgs"));
}

TEST(NodeHardware, MistakesNameTheirCause) {
  const StringMap cases{{"cpus: 3, vm: {numa: 2}", "cannot be shared evenly"},
                        {"cpus: {cores: 4}, vm: {numa: 2}", "whole sockets"},
                        {"cpus: {sockets: 200, cores: 2}", "the limit is 255"},
                        {"interfaces: [{numa: 0}]", "needs `vm.numa`"},
                        {"hugepages: {3Mi: 1}", "not a size of huge pages"},
                        {"hugepages: {1Gi: 2}", "raise `memory`"},
                        {"kernel: {modules: ['igb max_vfs=2']}", "go in `args`"},
                        {"kernel: {args: [\"a\\nb\"]}", "an argument such as"},
                        {"kernel: {sysctls: {'-w': 1}}", "not a sysctl's name"},
                        {"kernel: {from: absent.deb}", "there is no file"},
                        {"kernel: {args: a}, vm: {secureBoot: true}", "only the image's own boot loader"},
                        {"vm: {secureBoot: true, firmware: bios}", "needs UEFI"},
                        {"vm: {hostDevices: gpu}", "a PCI address"},
                        {"count: 2, vm: {hostDevices: '046d:c52b'}", "only one node can have"},
                        {"vm: {xml: \"<domain>\\n<a></domain>\"}", "line 2 of the XML"},
                        {"vm: {xml: \"<domain>\\n<vcpu/></domain>\"}", "<vcpu> is k8slab's"},
                        {"disks: [{size: 1GiB, shared: true}]", "\"name\" is required"},
                        {"disks: [{name: a, size: 1GiB, shared: true, mount: /a}]", "several nodes mount them"},
                        {"kubernetes: {version: '1.30'}", "takes kubelets from 1.31 to 1.34"},
                        {"kubernetes: {version: '1.35'}", "takes kubelets from 1.31 to 1.34"},
                        {"image: none", "only for `role: machine`"}};
  for (const auto& row : cases)
    EXPECT_THAT(error_of([&] { cluster_from(file_with_worker(row.first)); }), HasSubstr(row.second));
}

}  // namespace
}  // namespace k8slab
