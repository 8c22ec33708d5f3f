#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// Whether the name stands for standard input or output.
inline bool is_standard_stream(const Path& file) {
  return file == "-" || file == "/dev/stdin" || file == "/dev/stdout" || file == "/dev/fd/1";
}

enum class Passwords { refuse, allow };

/// Writes the snapshot, with every image that backs it, to one file that only its owner can read. Returns its size.
Bytes export_snapshot(const Target& target, const std::string& name, const Path& file, Passwords passwords,
                      Reporter& reporter);

struct Imported {
  std::string cluster;
  std::string snapshot;
  /// The hypervisor had it already, and nothing was changed.
  bool was_there = false;
};

/// Puts the file's snapshot into the host's pool, where it can be cloned, and leaves nothing of one that is damaged.
/// `cluster` replaces the name of the cluster that it was saved from, unless it is empty.
Imported import_snapshot(const Host& host, const Path& given, const std::string& cluster, Reporter& reporter);

}  // namespace k8slab
