#pragma once

#include "virt/lock.h"
#include "virt/pool.h"

namespace k8slab {

/// Writes the memory and device state of a paused domain to a file on the hypervisor. The domain stays as it is.
/// Returns the XML of the machine that this memory fits.
std::string save_memory(const Connection& connection, const std::string& name, const Path& file);

/// Whether the volume starts as saved memory does.
bool is_saved_memory(const Pool& pool, const std::string& volume);

/// Gives a domain that is off the definition that `domain_definition` once returned, even if it was made anew since.
void restore_definition(const Connection& connection, const std::string& name, const std::string& xml);

/// Keeps `restore_memory` from rewriting the volume's header.
HypervisorLock lock_memory(const Connection& connection, const std::string& volume);

/// Brings the domain back from the volume, paused. Its disks must hold what they did when that was written. `xml` is
/// what `save_memory` returned, and may have been given another name, UUID, disks and networks. If it is empty, the
/// volume's own is used.
void restore_memory(const Connection& connection, const std::string& name, const Pool& pool, const std::string& volume,
                    const std::string& xml);

/// The same for a volume that is the domain's alone, and has the right XML in its header.
void restore_own_memory(const Connection& connection, const std::string& name, const Path& file);

}  // namespace k8slab
