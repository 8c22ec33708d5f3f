#pragma once

#include <memory>

#include "core/files.h"
#include "core/text.h"

namespace k8slab {

struct Blob {
  Path path;
  std::string sha256;
};

/// A file or a container image, by the name that its publisher gives it.
struct Download {
  std::string name;
  std::string sha256;
  /// The digests of all its parts.
  Strings blobs;
};

/// A number of files, and what they take on the disk.
struct Usage {
  std::size_t files = 0;
  Bytes bytes = 0;
};

/// Files by digest, the names that lead to them, and files made from them. Whatever is visible in it is whole:
/// each file has a seal with its size, its time and its digest, and one that no longer matches counts as missing.
class Cache {
 public:
  /// Keeps other processes from pruning it for as long as this object, or a copy, lives.
  explicit Cache(const Path& folder);

  std::optional<Blob> blob(const std::string& sha256) const;
  /// Reads the whole file, which also finds damage that has left its size and time alone. Removes a damaged one, and
  /// throws. Does nothing to a file outside the cache.
  void verify(const Path& file) const;
  /// Moves a verified file in.
  Blob add(const Path& file, const std::string& sha256) const;
  Blob add_text(std::string_view content) const;

  /// The digest that a name, such as a URL, was last seen to have.
  std::optional<std::string> digest_of(const std::string& name) const;
  void remember(const std::string& name, const std::string& hex) const;

  /// Where an unfinished download of `name` lies. Hold `lock_path(name)` while using it.
  Path partial_path(const std::string& name) const;
  Path lock_path(const std::string& name) const;

  /// The file that `make` writes to its argument, made once per recipe. It may use that file's folder for scratch.
  Path derive(const std::string& recipe, const std::function<void(const Path&)>& make) const;

  void note(const Download& download) const;
  std::vector<Download> downloads() const;
  Bytes size_of(const Download& download) const;
  /// Of what can be made again without the network, with unfinished work; with `downloads_too`, of everything.
  Usage usage(bool downloads_too) const;
  /// Removes those files, once no other process is using the cache.
  void prune(bool downloads_too, const std::function<void()>& on_wait) const;

 private:
  Path seal_path(const Path& file) const;
  void seal(const Path& file, const std::string& digest) const;
  /// Nothing if the file has no seal, or has changed since.
  std::optional<std::string> sealed_digest(const Path& file) const;
  Strings folders(bool downloads_too) const;
  Path place(const char* folder, const std::string& file) const;

  Path root_;
  std::shared_ptr<File> hold_;
};

}  // namespace k8slab
