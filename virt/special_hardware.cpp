#include "virt/special_hardware.h"

#include <fmt/format.h>

namespace k8slab {
namespace {

void add_topology(pugi::xml_node cpu, const Node& node) {
  if (const auto& topology = node.vm.topology) {
    add(cpu, "topology",
        {{"sockets", std::to_string(topology->sockets)},
         {"cores", std::to_string(topology->cores)},
         {"threads", std::to_string(topology->threads)}});
  }
  const int cells = node.vm.numa_cells;
  if (cells == 0) return;
  auto numa = add(cpu, "numa");
  for (int cell = 0, cpus = node.cpus / cells; cell < cells; ++cell) {
    add(numa, "cell",
        {{"id", std::to_string(cell)},
         {"cpus", fmt::format("{}-{}", cell * cpus, (cell + 1) * cpus - 1)},
         {"memory", std::to_string(node.memory / cells / MiB)},
         {"unit", "MiB"}});
  }
}

void add_iommu(pugi::xml_node domain, const Platform& platform) {
  auto iommu = add(domain.child("devices"), "iommu", {{"model", platform.arch == "arm64" ? "smmuv3" : "intel"}});
  if (platform.arch == "amd64") {
    // vfio-pci refuses a device whose interrupts are not remapped, and a host's device needs the caching mode.
    add(iommu, "driver", {{"intremap", "on"}, {"caching_mode", "on"}, {"aw_bits", "48"}});
    add(domain.child("features"), "ioapic", {{"driver", "qemu"}});
  }
  // virtio goes around the IOMMU unless it is told otherwise. The first interface is the node's own, and may.
  for (const auto& card : domain.select_nodes("devices/interface[position() > 1][model/@type='virtio']"))
    add(card.node(), "driver", {{"iommu", "on"}});
}

void add_host_device(pugi::xml_node devices, const HostDevice& device) {
  const bool is_usb = device.bus == HostDevice::Bus::usb;
  const auto number = [&](std::size_t index) { return "0x" + device.numbers.at(index); };
  auto source = add(
      add(devices, "hostdev", {{"mode", "subsystem"}, {"type", is_usb ? "usb" : "pci"}, {"managed", "yes"}}), "source");
  if (is_usb) {
    add(source, "vendor", {{"id", number(0)}});
    add(source, "product", {{"id", number(1)}});
    devices.find_child_by_attribute("controller", "type", "usb").attribute("model") = "qemu-xhci";
  } else {
    add(source, "address", {{"domain", number(0)}, {"bus", number(1)}, {"slot", number(2)}, {"function", number(3)}});
  }
}

}  // namespace

void add_special_hardware(pugi::xml_node domain, const Node& node, const Platform& platform) {
  auto devices = domain.child("devices");
  add_topology(domain.child("cpu"), node);
  if (node.vm.has_iommu) add_iommu(domain, platform);
  if (node.vm.has_tpm) {
    add(add(devices, "tpm", {{"model", platform.arch == "arm64" ? "tpm-tis" : "tpm-crb"}}), "backend",
        {{"type", "emulator"}, {"version", "2.0"}});
  }
  for (const auto& device : node.vm.host_devices) add_host_device(devices, device);
}

}  // namespace k8slab
