#pragma once

#include "core/progress.h"
#include "virt/connection.h"

namespace k8slab {

/// Has QEMU copy a paused domain's disk to an empty `target`. A shallow copy leaves out what backs the disk, so the
/// same must back the target.
void copy_disk(const Connection& connection, const std::string& name, const Path& disk, const Path& target,
               bool is_shallow, const TransferProgress& progress);

/// Has QEMU take into a running domain's disk what lies between it and `base`, which then backs it. With no base, that
/// is all. The images between stay as they are, and the disk is whole at every moment.
void absorb_backing(const Connection& connection, const std::string& name, const Path& disk, const Path& base,
                    const TransferProgress& progress);

/// Waits for what an interrupted `absorb_backing` has left running.
void await_absorbing(const Connection& connection, const std::string& name, const Path& disk,
                     const TransferProgress& progress);

/// Ends the copies that a killed command has left running.
void cancel_copies(const Connection& connection, const std::string& name);

}  // namespace k8slab
