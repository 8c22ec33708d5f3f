#pragma once

#include "virt/connection.h"

// Changes to which disks and interfaces a running domain has. None outlasts its power. A disk is named by its volume.

namespace k8slab {

/// Plugs in those disks and interfaces of the definition that the domain lacks.
void plug_missing_devices(const Connection& connection, const std::string& name, const std::string& definition);
/// Does nothing to a disk that is at least this large.
void grow_live_disk(const Connection& connection, const std::string& name, const Path& file, Bytes size);
/// On virtio, the guest must let go of it first.
void pull_disk(const Connection& connection, const std::string& name, const std::string& volume, Duration patience);

/// Every read and write then fails with EIO, and the data stays as it is.
void break_disk(const Connection& connection, const std::string& name, const std::string& volume);
void mend_disks(const Connection& connection, const std::string& name);

}  // namespace k8slab
