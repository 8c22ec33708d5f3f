#pragma once

#include "core/archive.h"
#include "images/fetcher.h"

namespace k8slab {

/// By name.
using Programs = std::map<std::string, Blob>;

/// Passes on each program of an archive, by its base name. Any other file is one program, and has the name `own_name`.
void for_each_program(const Blob& file, const std::string& own_name,
                      const std::function<void(const std::string& name, ArchiveReader& content)>& take);

/// Those of the runtime's release, unpacked into the folder.
Programs programs_of_runtime(const Cluster& cluster, Fetcher& fetcher, const Path& folder);

/// The programs of `kubernetes.from` and `runtime.from`, unpacked for as long as this lives.
struct OwnPrograms {
  OwnPrograms(const Cluster& cluster, Fetcher& fetcher);

  TemporaryFolder folder;
  Programs programs;
};

}  // namespace k8slab
