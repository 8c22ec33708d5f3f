#pragma once

#include "core/digest.h"
#include "snapshots/snapshot.h"

// An export is a tar archive, compressed with zstd: the contents, then each part, then the digests of all those.
// Memory is in it whole. A summary follows, in a frame that zstd passes over.

namespace k8slab {

inline constexpr const char* contents_member = "export.json";
inline constexpr const char* digests_member = "digests.json";
inline constexpr Bytes largest_listing = 16 * MiB;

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

/// What an import must know before it takes the first part.
struct ExportSummary {
  /// By member.
  StringMap digests;
  /// The most that the parts take in a pool, where long gaps are holes.
  Bytes data = 0;
};

/// Works out one part's share of the summary.
class PartTally {
 public:
  void add(std::string_view chunk);
  void add_to(ExportSummary& summary, const std::string& part);

 private:
  Hasher hasher_;
  Bytes gap_ = 0;
  Bytes data_ = 0;
};

std::string summary_frame(const ExportSummary& summary);
/// Nothing if the file does not end in one, as in version 1.
std::optional<ExportSummary> read_summary(const Path& file);

std::string contents_text(const ExportContents& contents);
/// Throws `Damaged` unless the parts are those that the snapshot needs, and their names can be part of a volume's.
ExportContents parse_contents(const std::string& text, const Path& file);

Damaged damaged_export(const Path& file, const std::string& reason);

}  // namespace k8slab
