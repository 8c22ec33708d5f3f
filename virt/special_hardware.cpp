#include "virt/special_hardware.h"

#include <fmt/format.h>

#include <algorithm>

namespace k8slab {
namespace {

/// A clone takes one for its access interface.
constexpr int spare_ports = 4;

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

void put_on_bus(pugi::xml_node device, int bus, int slot) {
  add(device, "address",
      {{"type", "pci"},
       {"domain", "0"},
       {"bus", std::to_string(bus)},
       {"slot", std::to_string(slot)},
       {"function", "0"}});
}

/// A device is told from its like by its name, and a disk also by its target. Most kinds can be there many times.
pugi::xml_node counterpart_in(pugi::xml_node parent, pugi::xml_node element) {
  const char* name = element.name();
  const std::string_view kind = name;
  if (parent.name() != std::string_view("devices")) {
    const bool is_one_of_several = !element.previous_sibling(name).empty() || !element.next_sibling(name).empty() ||
                                   !parent.child(name).next_sibling(name).empty();
    return is_one_of_several ? pugi::xml_node() : parent.child(name);
  }
  if (kind == "disk") {
    const char* target = element.child("target").attribute("dev").value();
    return parent.find_child(
        [&](pugi::xml_node it) { return !it.find_child_by_attribute("target", "dev", target).empty(); });
  }
  const bool is_single =
      kind == "emulator" || kind == "video" || kind == "memballoon" || kind == "iommu" || kind == "tpm";
  return is_single ? parent.child(name) : pugi::xml_node();
}

void merge_element(pugi::xml_node into, pugi::xml_node patch) {
  for (const auto& attribute : patch.attributes()) {
    into.remove_attribute(attribute.name());
    into.append_copy(attribute);
  }
  if (!patch.text().empty()) into.text() = patch.text().get();
  for (const auto& child : patch.children()) {
    if (child.type() != pugi::node_element) continue;
    if (const auto counterpart = counterpart_in(into, child); counterpart.empty()) {
      into.append_copy(child);
    } else {
      merge_element(counterpart, child);
    }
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

void add_pci_ports(pugi::xml_node domain, const Node& node) {
  if (!node.vm.has_pci_express()) return;
  auto devices = domain.child("devices");
  const auto cards = devices.select_nodes("interface");
  const auto on_ports = devices.select_nodes(
      "disk[target/@bus='virtio'] | controller[not(@model='none')] | filesystem | channel | rng | "
      "hostdev[@type='pci']");
  int index = 0;
  const auto add_bus = [&](const char* model) {
    return add(devices, "controller", {{"type", "pci"}, {"index", std::to_string(index++)}, {"model", model}});
  };
  add_bus("pcie-root");
  const auto anywhere = std::ranges::count_if(node.interfaces, [](const Interface& it) { return !it.numa_cell; });
  for (auto left = std::ssize(on_ports) + anywhere + spare_ports; left > 0; --left) add_bus("pcie-root-port");

  // The guest learns a device's cell from the host bridge above it. Each takes the bus numbers up to the one before.
  for (int cell = 0, first_bus = 256; cell < node.vm.numa_cells; ++cell) {
    const auto count = static_cast<int>(std::ranges::count(node.interfaces, cell, &Interface::numa_cell));
    if (count == 0) continue;
    const int bridge = index;
    // Virtual functions may need a bus of their own.
    first_bus -= 2 * count + 1;
    add_text(add(add_bus("pcie-expander-bus"), "target", {{"busNr", std::to_string(first_bus)}}), "node",
             std::to_string(cell));
    for (std::size_t place = 0; place < node.interfaces.size(); ++place) {
      if (node.interfaces[place].numa_cell != cell) continue;
      put_on_bus(cards[place].node(), index, 0);
      const int slot = index - bridge - 1;
      put_on_bus(add_bus("pcie-root-port"), bridge, slot);
    }
  }
}

int free_pci_slots(pugi::xml_node domain) {
  std::multiset<int> used;
  for (const auto& bus : domain.select_nodes("devices/*/address[@type='pci']/@bus"))
    used.insert(bus.attribute().as_int());
  if (!domain.select_nodes("devices/controller[@model='pci-root']").empty())
    return 30 - static_cast<int>(used.count(0));
  int slots = 0;
  for (const auto& port : domain.select_nodes("devices/controller[@model='pcie-root-port']/@index"))
    slots += used.contains(port.attribute().as_int()) ? 0 : 1;
  return slots;
}

void merge_xml_patch(pugi::xml_node domain, const std::string& patch) {
  if (patch.empty()) return;
  if (contains(patch, "<qemu:")) domain.append_attribute("xmlns:qemu") = qemu_namespace;
  merge_element(domain, parse_xml(patch).document_element());
}

}  // namespace k8slab
