#pragma once

#include "virt/connection.h"
#include "virt/mark.h"

// Turns the XML of a saved domain into that of its clone.

namespace k8slab {

/// The interface by which the node of a clone reaches the hypervisor.
struct AccessInterface {
  std::string network;
  Mac mac;
  int mtu = 0;
  /// Empty for none.
  std::string filter;
};

/// What a clone's domain has in place of the saved one's.
struct Replacements {
  std::string name;
  std::string uuid;
  Mark mark;
  /// The disks and the console log, by the name of the saved file.
  std::map<std::string, Path> files;
  /// By the saved network's name.
  StringMap networks;
  /// Nothing for a domain that keeps its networks.
  std::optional<AccessInterface> access;
};

/// From the XML that saved memory fits. It gains no device, as the memory would then no longer fit.
std::string cloned_memory_xml(const std::string& xml, const Replacements& replacements);

/// What a hypervisor has to offer a domain that was saved elsewhere.
struct Offer {
  Platform platform;
  std::string cpu_signature;
  std::set<std::string> machine_types;
  /// Empty if machines can map their memory there.
  std::string obstacle_to_mapping;
};

Offer offer_of(const Connection& connection, const Platform& platform);

/// From a stored definition. It has the access interface, and a CPU and a machine type that the hypervisor has.
std::string cloned_definition(const std::string& xml, const Replacements& replacements, const Offer& offer);

/// The same domain, on a machine type that the hypervisor has.
std::string fitted_definition(const std::string& xml, const Offer& offer);

/// Why the hypervisor cannot resume a domain that was saved on a CPU with this signature; empty if it should.
std::string obstacle_to_resuming(const std::string& xml, const std::string& cpu_signature, const Offer& offer);

std::string interface_xml(const AccessInterface& access);

}  // namespace k8slab
