#include "core/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace k8slab {

FileLock::FileLock(Path path, const std::function<void(const std::string&)>& on_wait) : path_(std::move(path)) {
  std::filesystem::create_directories(path_.parent_path());
  for (bool told = !on_wait;;) {
    file_.emplace(path_, O_RDWR | O_CREAT);
    file_->lock(LOCK_EX, [&] {
      if (!std::exchange(told, true)) file_->read([&](std::string_view holder) { on_wait(std::string(holder)); });
    });
    // The holder removes the file as it leaves, and a lock on a removed file excludes nobody.
    struct stat status{};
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
