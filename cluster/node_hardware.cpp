#include <fmt/format.h>

#include <algorithm>

#include "cluster/group.h"

namespace k8slab {
namespace {

constexpr int most_cpus = 255;

void read_cpus(const Field& field, Node& node) {
  if (!field.is_map()) {
    node.cpus = field.integer(2, 1, most_cpus);
    return;
  }
  field.allow_keys({"sockets", "cores", "threads"});
  const CpuTopology topology{field["sockets"].integer(1, 1, most_cpus), field["cores"].integer(1, 1, most_cpus),
                             field["threads"].integer(1, 1, 8)};
  node.cpus = topology.sockets * topology.cores * topology.threads;
  node.vm.topology = topology;
  if (node.cpus > most_cpus) field.fail(fmt::format("that makes {} CPUs, and the limit is {}", node.cpus, most_cpus));
}

std::string read_cpu_mode(const Field& field, const DistroTraits& distro) {
  const std::string typed = lower(field.text());
  const Strings below_v2{"qemu64", "qemu32", "kvm64",      "kvm32",      "core2duo",
                         "conroe", "penryn", "opteron_g1", "opteron_g2", "opteron_g3"};
  if (distro.needs_x86_64_v2 && std::ranges::count(below_v2, typed) > 0)
    field.fail("Talos needs an x86-64-v2 CPU; leave cpuMode out, or name Nehalem or later");
  return typed == "host-passthrough" || typed == "host-model" || typed == "maximum" ? typed : field.text();
}

void read_firmware(const Field& field, const DistroTraits& distro, VmSettings& vm) {
  vm.has_secure_boot = field["secureBoot"].boolean(false);
  vm.uefi = field["firmware"].choice({"bios", "uefi", "efi"}, vm.has_secure_boot ? "uefi" : "bios") != "bios";
  if (!vm.has_secure_boot) return;
  if (!vm.uefi) field["secureBoot"].fail("needs UEFI; leave `firmware` out");
  if (distro.has_machine_config) field["secureBoot"].fail("Talos is not signed with the keys that the firmware trusts");
}

void read_display(const Field& graphics, VmSettings& vm) {
  if (graphics.is_map()) graphics.allow_keys({"type", "listen"});
  vm.graphics = (graphics.is_map() ? graphics.required("type") : graphics).choice({"vnc", "spice", "none"}, "none");
  if (vm.graphics == "none") vm.graphics.clear();
  if (lower(graphics["listen"].text()) != "none")
    vm.graphics_listen = graphics["listen"].ip().value_or(*Ip::parse("127.0.0.1"));
}

void read_boot_order(const Field& field, Node& node) {
  Strings& order = node.vm.boot;
  for (const auto& device : field.items()) order.push_back(device.choice({"hd", "network"}, "hd"));
  if (order.empty()) order = node.blank ? Strings{"hd", "network"} : Strings{"hd"};
  if (!node.blank && std::ranges::count(order, "hd") == 0) field.fail("must list hd, where the image is");
}

/// Linux takes a socket that spans cells for a fault of the firmware's.
void read_numa(const Field& field, Node& node) {
  const int cells = node.vm.numa_cells = field.integer(0, 0, 8);
  if (cells == 0) return;
  if (!node.vm.topology && node.cpus % cells == 0) node.vm.topology = {cells, node.cpus / cells};
  if (!node.vm.topology) {
    field.fail(fmt::format("{} cannot be shared evenly among {} cells", counted(node.cpus, "CPU"), cells));
  } else if (node.vm.topology->sockets % cells != 0) {
    field.fail(fmt::format("each cell needs whole sockets; set `sockets: {}` under `cpus`", cells));
  }
}

}  // namespace

void read_hardware(const Field& group, const DistroTraits& distro, Node& node) {
  const Field field = group["vm"];
  field.allow_keys({"machine", "cpuMode", "firmware", "graphics", "boot", "numa", "iommu", "tpm", "secureBoot",
                    "hostDevices", "xml"});
  VmSettings& vm = node.vm;
  vm.machine = lower(field["machine"].text());
  vm.cpu_mode = read_cpu_mode(field["cpuMode"], distro);
  read_cpus(group["cpus"], node);
  read_numa(field["numa"], node);
  read_firmware(field, distro, vm);
  read_display(field["graphics"], vm);
  read_boot_order(field["boot"], node);
  vm.has_iommu = field["iommu"].boolean(false);
  vm.has_tpm = field["tpm"].boolean(false);
  if (!vm.has_pci_express() && (vm.has_iommu || vm.has_secure_boot))
    field["machine"].fail("`iommu` and `secureBoot` need the machine q35");
  for (const auto& item : field["hostDevices"].items()) {
    const auto device =
        item.parsed(HostDevice::parse, "a PCI address such as 0000:01:00.0, or a USB ID such as 046d:c52b");
    if (device) vm.host_devices.push_back(*device);
  }
  vm.xml_patch = read_xml_patch(field["xml"]);
}

void check_shared_devices(const std::vector<Group>& groups) {
  std::map<std::string, std::pair<const Node*, const ExtraDisk*>> disks;
  StringMap device_owners;
  for (const auto& group : groups) {
    for (const auto& node : group.nodes) {
      const auto expect_host = [&](const Field& field) {
        if (node.host.empty()) field.fail("with several hosts, this needs the group's `host`");
      };
      for (const auto& disk : node.shared_disks) {
        expect_host(group.field["disks"]);
        const auto [first, its_disk] = disks.try_emplace(disk.name, &node, &disk).first->second;
        if (first->host == node.host && its_disk->size == disk.size && its_disk->sector_size == disk.sector_size)
          continue;
        group.field["disks"].fail(fmt::format("the shared disk {} needs the same size, sectorSize and host as on {}",
                                              disk.name, first->name));
      }
      for (const auto& device : node.vm.host_devices) {
        const Field field = group.field["vm"]["hostDevices"];
        expect_host(field);
        if (const auto [owner, is_new] = device_owners.emplace(node.host + " " + device.str(), node.name); !is_new)
          field.fail(fmt::format("only one node can have {}, and {} has it", device.str(), owner->second));
      }
    }
  }
}

}  // namespace k8slab
