#include <algorithm>

#include "virt/special_hardware.h"

namespace k8slab {
namespace {

/// A clone takes one for its access interface.
constexpr int spare_ports = 4;

void put_on_bus(pugi::xml_node device, int bus, int slot) {
  add(device, "address",
      {{"type", "pci"},
       {"domain", "0"},
       {"bus", std::to_string(bus)},
       {"slot", std::to_string(slot)},
       {"function", "0"}});
}

}  // namespace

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

}  // namespace k8slab
