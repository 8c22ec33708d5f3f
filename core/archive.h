#pragma once

#include <sys/stat.h>

#include <memory>
#include <optional>
#include <string>

#include "core/files.h"

struct archive;

namespace k8slab {

/// Streams the regular files of a tar archive, or one bare file; either may be compressed with gzip, xz, zstd or bzip2.
class ArchiveReader {
 public:
  /// A package may also be an ar or cpio archive, or an RPM.
  enum class Content { tar_or_file, file, package };

  ArchiveReader(Path path, Content content);
  /// Moves to the next file and returns its name.
  std::optional<std::string> next();
  /// That of the file, in a tar archive.
  Bytes size() const { return size_; }
  void read(const ChunkSink& sink);
  void save_as(const Path& path);
  /// The next piece of the file; empty at its end.
  std::string read_some();
  /// The file's content, unless it is larger than the limit.
  std::optional<std::string> text(Bytes limit);
  /// Whether the input is neither compressed nor an archive. Known after `next`.
  bool is_plain() const;
  bool is_tar() const;
  Bytes input_consumed() const;

 private:
  [[noreturn]] void fail() const;

  Path path_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  Bytes size_ = 0;
};

class ArchiveWriter {
 public:
  static ArchiveWriter tar(const Path& path);
  /// For people, so its files bear the present time.
  static ArchiveWriter tar_gz(const Path& path);
  /// Writes to the descriptor; `path` is for messages.
  static ArchiveWriter tar_zstd(const Path& path, int descriptor);
  /// In the format of an initramfs, in which a folder must come before its files.
  static ArchiveWriter cpio(const Path& path);
  static ArchiveWriter iso(const Path& path, const std::string& label);

  void add_text(const std::string& name, std::string_view content);
  void add_file(const std::string& name, const Path& source);
  void add_program(const std::string& name, std::string_view content);
  void add_folder(const std::string& name);
  /// `produce` must pass on exactly `size` bytes.
  void add_stream(const std::string& name, Bytes size, const std::function<void(const ChunkSink&)>& produce);
  void finish();
  Bytes output_size() const;

 private:
  explicit ArchiveWriter(Path path);
  void check(bool succeeded) const;
  void begin_entry(const std::string& name, Bytes size, mode_t mode = S_IFREG | 0644);
  void write(std::string_view data);

  Path path_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool dated_ = false;
};

}  // namespace k8slab
