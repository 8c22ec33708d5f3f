#include "images/cache.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <utility>

#include "core/digest.h"
#include "core/file_lock.h"
#include "core/text.h"

namespace k8slab {
namespace fs = std::filesystem;

Cache::Cache(const Path& folder) : root_(folder / "v1") {
  fs::create_directories(root_);
  hold_ = std::make_shared<File>(root_, O_RDONLY);
  hold_->lock(LOCK_SH);
}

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
  fs::create_directories(workplace);
  try {
    make(workplace / "result");
    File(workplace / "result", O_RDONLY).sync();
    fs::rename(workplace / "result", result);
  } catch (...) {
    fs::remove_all(workplace);
    throw;
  }
  fs::remove_all(workplace);
  return result;
}

void Cache::note(const Download& download) const {
  const Path path = place("downloads", sha256(download.name));
  const std::string text = join({download.name, download.sha256, join(download.blobs, " ")}, "\n");
  if (!fs::exists(path) || read_file(path) != text) write_file(path, text);
}

std::vector<Download> Cache::downloads() const {
  std::vector<Download> found;
  for (const auto& entry : fs::directory_iterator(place("downloads", ""))) {
    if (const Strings lines = split(read_file(entry.path()), '\n'); lines.size() == 3)
      found.push_back({lines[0], lines[1], split(lines[2], ' ')});
  }
  std::ranges::sort(found, {}, &Download::name);
  return found;
}

Bytes Cache::size_of(const Download& download) const {
  Bytes total = 0;
  for (const auto& digest : download.blobs) total += allocated_size(root_ / "blobs" / digest);
  return total;
}

Strings Cache::folders(bool downloads_too) const {
  if (downloads_too) return {"derived", "partial", "locks", "names", "downloads", "blobs"};
  return {"derived", "partial", "locks"};
}

Usage Cache::usage(bool downloads_too) const {
  Usage total;
  for (const auto& folder : folders(downloads_too)) {
    for (const auto& entry : fs::recursive_directory_iterator(place(folder.c_str(), ""))) {
      if (entry.is_regular_file()) total = {total.files + 1, total.bytes + allocated_size(entry.path())};
    }
  }
  return total;
}

void Cache::prune(bool downloads_too, const std::function<void()>& on_wait) const {
  hold_->lock(LOCK_EX, on_wait);
  for (const auto& folder : folders(downloads_too)) fs::remove_all(root_ / folder);
}

}  // namespace k8slab
