#pragma once

#include "virt/internal.h"

// For this folder only: the parts of a domain that few nodes have.

namespace k8slab {

/// The CPUs' topology and cells, an IOMMU, a TPM and the host's devices.
void add_special_hardware(pugi::xml_node domain, const Node& node, const Platform& platform);

// In pci_ports.cpp.
/// Gives each device its port, in its NUMA cell, and leaves some free for devices that are plugged in later.
void add_pci_ports(pugi::xml_node domain, const Node& node);
/// How many devices can still be plugged into a running domain.
int free_pci_slots(pugi::xml_node domain);

// In xml_merge.cpp.
void merge_xml_patch(pugi::xml_node domain, const std::string& patch);

}  // namespace k8slab
