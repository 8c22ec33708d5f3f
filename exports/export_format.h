#pragma once

#include "snapshots/snapshot.h"

// An export is a tar archive, compressed with zstd: the contents, then each part, then the digests of all those.

namespace k8slab {

inline constexpr const char* contents_member = "export.json";
inline constexpr const char* digests_member = "digests.json";

struct ExportContents {
  struct Part {
    /// Its member's name. For one of the snapshot's own volumes, that without the snapshot's prefix.
    std::string name;
    Bytes length = 0;
    /// The part that backs it, which comes later; empty for none.
    std::string backing;
    /// It backs others, and is not the snapshot's own.
    bool is_shared = false;
  };

  Snapshot snapshot;
  std::vector<Part> parts;
};

std::string contents_text(const ExportContents& contents);
/// Throws `Damaged` unless the parts are those that the snapshot needs, and their names can be part of a volume's.
ExportContents parse_contents(const std::string& text, const Path& file);

Damaged damaged_export(const Path& file, const std::string& reason);

}  // namespace k8slab
