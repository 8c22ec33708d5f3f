#pragma once

#include "virt/connection.h"

namespace k8slab {

/// Writes what `produce` passes on into a volume that exists and is empty. Blocks of zeros become holes.
void upload_volume(const Connection& connection, const std::string& pool, const std::string& volume,
                   const std::function<void(const ChunkSink&)>& produce);

void download_volume(const Connection& connection, const std::string& pool, const std::string& volume,
                     const ChunkSink& sink);

}  // namespace k8slab
