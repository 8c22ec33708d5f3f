#pragma once

#include "virt/connection.h"

namespace k8slab {

/// Takes data and the offset at which it belongs. Offsets only rise.
using BlockSink = std::function<void(Bytes offset, std::string_view data)>;

/// Writes what `produce` passes on into a volume that exists and is empty, and makes it `size` long. What is left out
/// becomes a hole, unless it is short.
void upload_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes size,
                   const std::function<void(const BlockSink&)>& produce);

/// Passes on `length` bytes from `offset` on, or as many as there are.
void download_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes offset,
                     Bytes length, const ChunkSink& sink);

}  // namespace k8slab
