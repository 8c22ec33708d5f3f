#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/units.h"

namespace k8slab {

using Path = std::filesystem::path;
using ChunkSink = std::function<void(std::string_view)>;

/// An open file whose errors name it.
class File {
 public:
  /// Takes the flags of open(2). A new file is readable by its owner alone.
  File(Path path, int flags);
  /// Has a copy of the descriptor. `name` is for messages.
  File(int descriptor, Path name);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  /// Passes the rest of the file on, a piece at a time.
  void read(const ChunkSink& sink);
  /// Passes on each aligned block that is not all zeros, with its offset. Holes are not read.
  void read_data(const std::function<void(Bytes offset, std::string_view block)>& sink);
  void write(std::string_view data);
  /// Like `write`, but leaves holes in place of blocks of zeros. `truncate` to the full size afterwards.
  void write_sparse(std::string_view data);
  void truncate(Bytes size);
  void sync();
  /// Waits for flock(2)'s LOCK_SH or LOCK_EX, and calls `on_wait` once if another holds it.
  void lock(int operation, const std::function<void()>& on_wait = {});

 private:
  void check(bool succeeded, std::string_view verb) const;

  Path path_;
  int descriptor_;
};

std::string read_file(const Path& path, Bytes limit = 64 * MiB);
/// Fewer bytes where the file ends first.
std::string read_part(const Path& path, Bytes offset, Bytes size);

/// Replaces the file in one step, with mode 0600, making its folder if need be. A symbolic link is followed.
void write_file(const Path& path, std::string_view content);

/// Has `make` write a draft beside the file, which then replaces the file in one step.
void replace_file(const Path& path, const std::function<void(const Path& draft)>& make);

/// The same for a large file. Its draft has no name, so that a killed process leaves nothing.
void replace_large_file(const Path& path, const std::function<void(int descriptor)>& make);

/// What the file takes on its disk, holes left out.
Bytes allocated_size(const Path& file);

/// Makes the folder and its parents; the folder itself is for its owner alone.
void make_private_folder(const Path& path);

/// For a file that holds no secret and is meant to be shared.
void make_readable_by_all(const Path& path);

/// A file in memory, which not even a killed process leaves behind.
class NamelessFile {
 public:
  NamelessFile();
  explicit NamelessFile(std::string_view content);
  NamelessFile(const NamelessFile&) = delete;
  NamelessFile& operator=(const NamelessFile&) = delete;
  ~NamelessFile();

  int descriptor() const { return descriptor_; }
  /// For this process and its children.
  Path path() const;

 private:
  int descriptor_;
};

/// A new folder that is removed with its contents.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const Path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace k8slab
