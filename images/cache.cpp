#include "images/cache.h"

#include <fcntl.h>

#include "core/digest.h"
#include "core/text.h"

namespace k8slab {
namespace fs = std::filesystem;

Path Cache::place(const char* folder, const std::string& file) const {
  fs::create_directories(root_ / folder);
  return root_ / folder / file;
}

std::optional<Blob> Cache::blob(const std::string& sha256) const {
  const Path path = root_ / "blobs" / sha256;
  return fs::is_regular_file(path) ? std::optional(Blob{path, sha256}) : std::nullopt;
}

Blob Cache::add(const Path& file, const std::string& sha256) const {
  Blob blob{place("blobs", sha256), sha256};
  File(file, O_RDONLY).sync();
  fs::rename(file, blob.path);
  return blob;
}

Blob Cache::add_text(std::string_view content) const {
  Blob blob{place("blobs", sha256(content)), sha256(content)};
  write_file(blob.path, content);
  return blob;
}

std::optional<std::string> Cache::digest_of(const std::string& name) const {
  const Path path = root_ / "names" / sha256(name);
  return fs::exists(path) ? std::optional(trim(read_file(path))) : std::nullopt;
}

void Cache::remember(const std::string& name, const std::string& hex) const {
  write_file(place("names", sha256(name)), hex + "\n");
}

Path Cache::partial_path(const std::string& name) const {
  return place("partial", sha256(name));
}

Path Cache::lock_path(const std::string& name) const {
  return place("locks", sha256(name));
}

Path Cache::derive(const std::string& recipe, const std::function<void(const Path&)>& make) const {
  Path result = place("derived", sha256(recipe));
  const FileLock lock(lock_path(recipe));
  if (fs::exists(result)) return result;

  const Path workplace = partial_path(recipe);
  fs::remove_all(workplace);
  {
    const TemporaryFolder scratch(workplace);
    make(scratch.path() / "result");
    File(scratch.path() / "result", O_RDONLY).sync();
    fs::rename(scratch.path() / "result", result);
  }
  fs::remove(workplace);
  return result;
}

}  // namespace k8slab
