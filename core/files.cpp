#include "core/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/bytes.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/log.h"
#include "core/tasks.h"
#include "core/text.h"

namespace k8slab {

namespace fs = std::filesystem;

namespace {

/// Such as a pipe or a device, which is written in place.
bool is_special(const Path& path) {
  return fs::exists(path) && !fs::is_regular_file(path);
}

Path draft_beside(const Path& file) {
  return file.parent_path() / (".k8slab-" + random_digits(12));
}

int open_descriptor(const Path& path, int flags) {
  // A socket, or another user's pipe, cannot be opened by this name.
  if (path == "/dev/stdin") return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), flags | O_CLOEXEC, 0600);
}

}  // namespace

File::File(Path path, int flags) : path_(std::move(path)), descriptor_(open_descriptor(path_, flags)) {
  check(descriptor_ >= 0, "open");
}

File::File(int descriptor, Path name) : path_(std::move(name)), descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) {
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

void File::read_data(const std::function<void(Bytes, std::string_view)>& sink) {
  constexpr off_t span = 128 * KiB;
  std::string buffer(span, '\0');
  for (off_t offset = 0; (offset = lseek(descriptor_, offset, SEEK_DATA)) >= 0; offset += span) {
    check_cancelled();
    offset -= offset % span;
    const ssize_t count = pread(descriptor_, buffer.data(), buffer.size(), offset);
    check(count >= 0, "read");
    if (const std::string_view block(buffer.data(), count); !is_all_zeros(block)) sink(offset, block);
  }
  check(errno == ENXIO, "read");
}

void File::write(std::string_view data) {
  while (!data.empty()) {
    const ssize_t count = ::write(descriptor_, data.data(), data.size());
    check(count >= 0, "write");
    data.remove_prefix(count);
  }
}

void File::write_sparse(std::string_view data) {
  while (!data.empty()) {
    const auto block = data.substr(0, 16 * KiB);
    if (is_all_zeros(block)) {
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

void File::lock(int operation, const std::function<void()>& on_wait) {
  // Polled, so that a signal can end the wait.
  for (bool told = !on_wait; flock(descriptor_, operation | LOCK_NB) != 0; sleep_for(Duration(20))) {
    check(errno == EWOULDBLOCK, "lock");
    if (!std::exchange(told, true)) on_wait();
  }
}

std::string read_part(const Path& path, Bytes offset, Bytes size) {
  std::string part(size, '\0');
  const File file(path, O_RDONLY);
  part.resize(std::max<ssize_t>(pread(file.descriptor(), part.data(), size, static_cast<off_t>(offset)), 0));
  return part;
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
  if (is_special(path)) return make(path);
  const Path target = fs::weakly_canonical(fs::absolute(path));
  fs::create_directories(target.parent_path());
  const Path draft = draft_beside(target);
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

void replace_large_file(const Path& path, const std::function<void(int)>& make) {
  if (is_special(path)) return make(File(path, O_WRONLY).descriptor());
  const Path target = fs::weakly_canonical(fs::absolute(path));
  std::optional<File> nameless;
  try {
    nameless.emplace(target.parent_path(), O_WRONLY | O_TMPFILE);
  } catch (const Error& error) {
    // NFS has no such files.
    log_debug(error.message);
  }
  if (!nameless) return replace_file(path, [&](const Path& draft) { make(File(draft, O_WRONLY).descriptor()); });
  make(nameless->descriptor());
  nameless->sync();
  const std::string source = "/proc/self/fd/" + std::to_string(nameless->descriptor());
  // A link cannot replace a file, and the old one must stay if the disk has no room for the link.
  const Path link = fs::exists(target) ? draft_beside(target) : target;
  if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, link.c_str(), AT_SYMLINK_FOLLOW) != 0)
    throw Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  fs::rename(link, target);
}

void write_file(const Path& path, std::string_view content) {
  replace_file(path, [&](const Path& draft) { File(draft, O_WRONLY).write(content); });
}

Bytes allocated_size(const Path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 ? status.st_blocks * 512 : 0;
}

void make_private_folder(const Path& path) {
  fs::create_directories(path);
  fs::permissions(path, fs::perms::owner_all);
}

void make_readable_by_all(const Path& path) {
  fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
}

NamelessFile::NamelessFile() : descriptor_(memfd_create("k8slab", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw Error(fmt::format("cannot make a file in memory: {}", std::strerror(errno)));
}

NamelessFile::NamelessFile(std::string_view content) : NamelessFile() {
  File(path(), O_WRONLY).write(content);
}

Path NamelessFile::path() const {
  return std::filesystem::canonical("/proc/self") / "fd" / std::to_string(descriptor_);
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

}  // namespace k8slab
