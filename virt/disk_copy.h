#pragma once

#include "core/progress.h"
#include "virt/connection.h"

namespace k8slab {

/// Has QEMU copy what a paused domain's disk holds itself, without what backs it. `target` is an empty overlay on the
/// same backing file.
void copy_own_data(const Connection& connection, const std::string& name, const Path& disk, const Path& target,
                   const TransferProgress& progress);

/// Ends the copies that a killed command has left running.
void cancel_copies(const Connection& connection, const std::string& name);

}  // namespace k8slab
