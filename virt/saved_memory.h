#pragma once

#include "virt/connection.h"

namespace k8slab {

/// Writes the memory and device state of a paused domain to a file on the hypervisor. The domain stays as it is.
void save_memory(const Connection& connection, const std::string& name, const Path& file);

/// Gives a domain that is off the definition that `domain_definition` once returned, even if it was made anew since.
void restore_definition(const Connection& connection, const std::string& name, const std::string& xml);

/// Brings the domain back from the file, paused. Its disks must be as they were when the file was written.
void restore_memory(const Connection& connection, const std::string& name, const Path& file);

}  // namespace k8slab
