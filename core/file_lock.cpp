#include "core/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace k8slab {

FileLock::FileLock(Path path) : path_(std::move(path)) {
  std::filesystem::create_directories(path_.parent_path());
  // The holder removes the file as it leaves, and a lock on a removed file excludes nobody.
  for (struct stat status{}; status.st_nlink == 0; fstat(file_->descriptor(), &status)) {
    file_.emplace(path_, O_RDWR | O_CREAT);
    file_->lock(LOCK_EX);
  }
}

FileLock::~FileLock() {
  unlink(path_.c_str());
}

}  // namespace k8slab
