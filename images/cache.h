#pragma once

#include "core/files.h"

namespace k8slab {

struct Blob {
  Path path;
  std::string sha256;
};

/// Files by digest, the names that lead to them, and files made from them. Whatever is visible in it is whole.
class Cache {
 public:
  explicit Cache(const Path& folder) : root_(folder / "v1") {}

  std::optional<Blob> blob(const std::string& sha256) const;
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

 private:
  Path place(const char* folder, const std::string& file) const;

  Path root_;
};

}  // namespace k8slab
