#pragma once

#include <optional>

#include "core/address.h"
#include "core/text.h"

namespace k8slab {

struct CpuTopology {
  int sockets = 1;
  int cores = 1;
  int threads = 1;
};

/// A device of the hypervisor that a node gets for itself.
struct HostDevice {
  enum class Bus { pci, usb };

  Bus bus = Bus::pci;
  /// In hexadecimal: the domain, bus, slot and function of a PCI device, or the vendor and product of a USB device.
  Strings numbers;

  /// From 0000:01:00.0, 01:00.0 or 046d:c52b.
  static std::optional<HostDevice> parse(const std::string& text);
  std::string str() const;
  bool operator==(const HostDevice&) const = default;
};

struct VmSettings {
  /// Empty for the architecture's default.
  std::string machine;
  std::string cpu_mode;
  bool uefi = false;
  /// Empty for no display.
  std::string graphics;
  /// Nothing for a display that listens nowhere.
  std::optional<Ip> graphics_listen;
  Strings boot;
  std::optional<CpuTopology> topology;
  /// 0 for a machine that has none.
  int numa_cells = 0;
  bool has_iommu = false;
  bool has_tpm = false;
  bool has_secure_boot = false;
  std::vector<HostDevice> host_devices;
  /// A <domain> element to merge into the one that k8slab renders; empty for none.
  std::string xml_patch;

  bool has_pci_express() const { return machine != "pc" && !machine.starts_with("pc-i440fx"); }
};

}  // namespace k8slab
