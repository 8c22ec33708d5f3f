#pragma once

#include "core/archive.h"
#include "core/progress.h"
#include "exports/export_format.h"

namespace k8slab {

/// An export that is being read. Whatever is wrong with it is thrown as `Damaged`.
class ExportFile {
 public:
  /// One that comes through a pipe is first copied to a file that has no name. One without a summary is read to its end
  /// for that.
  ExportFile(const Path& given, Reporter& reporter);

  const ExportContents& contents() const { return contents_; }
  const ExportSummary& summary() const { return summary_; }

  /// Goes back to before the first part.
  void rewind();
  /// The parts must be read, or passed over, in their order. It throws after the last piece if the digest is wrong.
  void read_part(const ExportContents::Part& part, const ChunkSink& sink);
  void pass_over(const ExportContents::Part& part);
  /// After the last part.
  void expect_end();

  Damaged damaged(const std::string& reason) const;

 private:
  void copy_pipe(const Path& pipe, Reporter& reporter);
  void summarise(const TransferProgress& progress);
  void tally(const ExportContents::Part& part, ExportSummary& summary, const ChunkSink& sink);
  template <typename Work>
  auto unpacking(const Work& work) const;

  /// For messages.
  Path name_;
  Path path_;
  std::optional<File> copy_;
  std::optional<ArchiveReader> reader_;
  ExportContents contents_;
  ExportSummary summary_;
};

}  // namespace k8slab
