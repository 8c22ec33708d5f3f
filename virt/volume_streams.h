#pragma once

#include "virt/connection.h"

namespace k8slab {

inline constexpr const char* full_pool_advice =
    "The pool may be full. Free some space there, as with `k8slab images prune`, and run the command again.";

/// libvirt 10.0, which Ubuntu 24.04 has, hangs after a few of a sparse stream's holes. So a gap longer than this ends
/// one transfer, and a shorter one is sent as zeros.
inline constexpr Bytes longest_gap = 4 * MiB;

/// Takes data and the offset at which it belongs. Offsets only rise.
using BlockSink = std::function<void(Bytes offset, std::string_view data)>;

/// Writes what `produce` passes on into a volume that exists and is empty, and makes it `size` long. What is left out
/// becomes a hole, unless it is short. Throws unless all of it has arrived.
void upload_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes size,
                   const std::function<void(const BlockSink&)>& produce);

/// Passes on `length` bytes from `offset` on, or as many as there are.
void download_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes offset,
                     Bytes length, const ChunkSink& sink);

}  // namespace k8slab
