#pragma once

#include "virt/connection.h"

// A resumed machine can map the file that has its pages, in private: it shares each with all others until it writes to
// it.

namespace k8slab {

/// How a domain that was resumed got its memory. It holds until the domain stops.
struct Resumption {
  std::string reason_for_copy;
  /// How much of the host's memory is set aside for it; none unless it is mapped.
  Bytes charge = 0;

  bool is_mapped() const { return charge > 0; }
};

/// Why no machine may map its memory on this hypervisor; empty if they may.
std::string obstacle_to_mapping(const Connection& connection);
/// The same for one machine.
std::string obstacle_to_mapping(const std::string& xml);

/// These take the XML that saved memory fits.
std::string with_mapped_memory(const std::string& xml, const Path& pages, const Version& qemu, Bytes charge);
std::string with_copied_memory(const std::string& xml, const std::string& reason);
/// Without what those two added. If the machine mapped a file, it gets plain RAM under the name that its stream uses.
std::string without_resumption(const std::string& xml);
/// For a stream that has been given libvirt's name for the RAM.
std::string with_libvirts_ram(const std::string& xml);

}  // namespace k8slab
