#include "core/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/digest.h"
#include "core/error.h"
#include "core/tasks.h"
#include "core/text.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

Path xdg_folder(const char* variable, const char* fallback, const char* name_in_k8slab_home) {
  if (const auto home = environment("K8SLAB_HOME")) return fs::absolute(expand_home(*home)) / name_in_k8slab_home;
  return expand_home(environment(variable).value_or(fallback)) / "k8slab";
}

}  // namespace

File::File(Path path, int flags) : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
  check(descriptor_ >= 0, "open");
}

File::~File() {
  close(descriptor_);
}

void File::check(bool succeeded, std::string_view verb) const {
  if (succeeded) return;
  const int code = errno;
  throw Error(fmt::format("cannot {} {}: {}", verb, path_.string(), std::strerror(code)),
              code == ENOSPC ? "Free some space there, or set K8SLAB_HOME to a folder on a larger disk." : "");
}

void File::read(const ChunkSink& sink) {
  std::string buffer(256 * KiB, '\0');
  while (true) {
    check_cancelled();
    const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
    check(count >= 0, "read");
    if (count == 0) return;
    sink({buffer.data(), static_cast<std::size_t>(count)});
  }
}

void File::write(std::string_view data) {
  while (!data.empty()) {
    const ssize_t count = ::write(descriptor_, data.data(), data.size());
    check(count >= 0, "write");
    data.remove_prefix(count);
  }
}

void File::write_sparse(std::string_view data) {
  static const std::string zeros(16 * KiB, '\0');
  while (!data.empty()) {
    const auto block = data.substr(0, zeros.size());
    if (zeros.starts_with(block)) {
      check(lseek(descriptor_, static_cast<off_t>(block.size()), SEEK_CUR) >= 0, "write");
    } else {
      write(block);
    }
    data.remove_prefix(block.size());
  }
}

void File::truncate(Bytes size) {
  check(ftruncate(descriptor_, static_cast<off_t>(size)) == 0, "write");
}

void File::sync() {
  check(fsync(descriptor_) == 0, "write");
}

std::string read_file(const Path& path, Bytes limit) {
  std::string content;
  File(path, O_RDONLY).read([&](std::string_view chunk) {
    content += chunk;
    if (content.size() > limit) {
      throw Error(fmt::format("{} is larger than the limit of {}", path.string(), format_size(limit)));
    }
  });
  return content;
}

void replace_file(const Path& path, const std::function<void(const Path&)>& make) {
  if (fs::exists(path) && !fs::is_regular_file(path)) return make(path);
  const Path target = fs::weakly_canonical(fs::absolute(path));
  fs::create_directories(target.parent_path());
  const Path draft = target.parent_path() / (".k8slab-" + sha256(random_bytes(8)).substr(0, 12));
  try {
    File file(draft, O_WRONLY | O_CREAT | O_EXCL);
    make(draft);
    file.sync();
    fs::rename(draft, target);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

void write_file(const Path& path, std::string_view content) {
  replace_file(path, [&](const Path& draft) { File(draft, O_WRONLY).write(content); });
}

Bytes allocated_size(const Path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? status.st_blocks * 512 : 0;
}

void make_private_folder(const Path& path) {
  fs::create_directories(path);
  fs::permissions(path, fs::perms::owner_all);
}

void make_readable_by_all(const Path& path) {
  fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
}

Path expand_home(std::string_view path) {
  if (path != "~" && !path.starts_with("~/")) return path;
  const auto home = environment("HOME");
  if (!home) throw Error(fmt::format("cannot expand {}: HOME is not set", path), "Set HOME, or K8SLAB_HOME.");
  return *home + std::string(path.substr(1));
}

Path cache_folder() {
  return xdg_folder("XDG_CACHE_HOME", "~/.cache", "cache");
}

Path state_folder() {
  return xdg_folder("XDG_STATE_HOME", "~/.local/state", "state");
}

NamelessFile::NamelessFile() : descriptor_(memfd_create("k8slab", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw Error(fmt::format("cannot make a file in memory: {}", std::strerror(errno)));
}

NamelessFile::~NamelessFile() {
  close(descriptor_);
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
  fs::create_directories(parent);
  std::string name = parent / "k8slab-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(fmt::format("cannot make a folder in {}: {}", parent.string(), std::strerror(errno)));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FileLock::FileLock(Path path, const std::function<void(const std::string&)>& on_wait) : path_(std::move(path)) {
  fs::create_directories(path_.parent_path());
  for (bool told = !on_wait;;) {
    file_.emplace(path_, O_RDWR | O_CREAT);
    while (flock(file_->descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) throw Error(fmt::format("cannot lock {}: {}", path_.string(), std::strerror(errno)));
      if (!std::exchange(told, true)) file_->read([&](std::string_view holder) { on_wait(std::string(holder)); });
      sleep_for(Duration(20));
    }
    // The holder removes the file as it leaves, and a lock on a removed file excludes nobody.
    struct stat status {};
    if (fstat(file_->descriptor(), &status) == 0 && status.st_nlink > 0) break;
  }
  file_->truncate(0);
  lseek(file_->descriptor(), 0, SEEK_SET);
  file_->write(std::to_string(getpid()));
}

FileLock::~FileLock() {
  unlink(path_.c_str());
}

}  // namespace k8slab
