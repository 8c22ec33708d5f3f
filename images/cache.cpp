#include "images/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <utility>

#include "core/digest.h"
#include "core/file_lock.h"
#include "core/tasks.h"
#include "core/text.h"
#include "images/download.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(const Path& file) {
  return fmt::format("{} {} ", fs::file_size(file), fs::last_write_time(file).time_since_epoch().count());
}

/// Of a derived file, which may be mostly holes: the blocks that hold data, and where they lie.
std::string sparse_digest(const Path& file) {
  Hasher hasher;
  File(file, O_RDONLY).read_data([&](Bytes offset, std::string_view block) {
    hasher.update(std::to_string(offset) + " ");
    hasher.update(block);
  });
  return hasher.hex();
}

}  // namespace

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
  if (!fs::is_regular_file(path)) return std::nullopt;
  if (sealed_digest(path) != sha256) {
    // It may only have been copied, as a CI server's cache does.
    if (hash_file(path) != sha256) return std::nullopt;
    seal(path, sha256);
  }
  return Blob{path, sha256};
}

Path Cache::seal_path(const Path& file) const {
  return place("seals", file.parent_path().filename().string() + "." + file.filename().string());
}

void Cache::seal(const Path& file, const std::string& digest) const {
  write_file(seal_path(file), stamp_of(file) + digest);
}

std::optional<std::string> Cache::sealed_digest(const Path& file) const {
  if (!fs::exists(file) || !fs::exists(seal_path(file))) return std::nullopt;
  const std::string text = read_file(seal_path(file));
  const std::string digest = split(text, ' ').back();
  return is_sha256(digest) && text == stamp_of(file) + digest ? std::optional(digest) : std::nullopt;
}

void Cache::verify(const Path& file) const {
  const bool is_blob = file.parent_path() == root_ / "blobs";
  if (!is_blob && file.parent_path() != root_ / "derived") return;
  if (sealed_digest(file) == (is_blob ? hash_file(file) : sparse_digest(file))) return;
  fs::remove(file);
  throw Damaged(file.string() + " was damaged, and has been removed from the cache",
                "Run the command again, which gets it anew.");
}

Blob Cache::add(const Path& file, const std::string& sha256) const {
  Blob blob{place("blobs", sha256), sha256};
  File(file, O_RDONLY).sync();
  fs::rename(file, blob.path);
  seal(blob.path, sha256);
  return blob;
}

Blob Cache::add_text(std::string_view content) const {
  Blob blob{place("blobs", sha256(content)), sha256(content)};
  write_file(blob.path, content);
  seal(blob.path, blob.sha256);
  return blob;
}

std::optional<std::string> Cache::digest_of(const std::string& name) const {
  const Path path = root_ / "names" / sha256(name);
  const std::string digest = fs::exists(path) ? trim(read_file(path)) : "";
  return is_sha256(digest) ? std::optional(digest) : std::nullopt;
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
  if (sealed_digest(result)) return result;
  if (fs::exists(result) && fs::exists(seal_path(result))) {
    // As with a blob, a new time alone is no damage.
    const Strings noted = split(read_file(seal_path(result)), ' ');
    if (noted.front() == std::to_string(fs::file_size(result)) && noted.back() == sparse_digest(result)) {
      seal(result, noted.back());
      return result;
    }
  }

  const Path workplace = partial_path(recipe);
  fs::remove_all(workplace);
  fs::create_directories(workplace);
  try {
    make(workplace / "result");
    std::string digest;
    run_parallel(
        {[&] { File(workplace / "result", O_RDONLY).sync(); }, [&] { digest = sparse_digest(workplace / "result"); }});
    fs::rename(workplace / "result", result);
    seal(result, digest);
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
    if (const Strings lines = split(read_file(entry.path()), '\n'); lines.size() == 3 && is_sha256(lines[1]))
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
  if (downloads_too) return {"derived", "partial", "locks", "names", "downloads", "blobs", "seals"};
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
  for (const auto& seal : fs::directory_iterator(place("seals", ""))) {
    if (seal.path().stem() == "derived") fs::remove(seal);
  }
}

}  // namespace k8slab
