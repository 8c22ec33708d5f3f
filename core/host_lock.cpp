#include "core/host_lock.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/digest.h"
#include "core/error.h"
#include "core/files.h"
#include "core/tasks.h"

namespace k8slab {

// An abstract socket's name needs no file, so no user's permissions and no leftover can get in another's way.
bool HostLock::try_lock(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("k8slab/" + sha256(name)).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  if (socket_ < 0) socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  is_held_ = bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  if (!is_held_ && errno != EADDRINUSE) throw Error("cannot lock " + name + ": " + std::strerror(errno));
  return is_held_;
}

HostLock::HostLock(const std::string& name, std::try_to_lock_t /*unused*/) {
  try_lock(name);
}

HostLock::HostLock(const std::string& name, const std::function<void()>& on_wait) : HostLock(name, std::try_to_lock) {
  for (int round = 0; !is_held_ && !try_lock(name); ++round) {
    if (round == 50 && on_wait) on_wait();
    sleep_for(Duration(20));
  }
}

HostLock::~HostLock() {
  close(socket_);
}

std::string host_lock_scope() {
  utsname system{};
  uname(&system);
  const std::string machine = std::filesystem::exists("/etc/machine-id") ? read_file("/etc/machine-id") : "";
  return std::string(system.nodename) + " " +
         sha256(machine + std::filesystem::read_symlink("/proc/self/ns/net").string()).substr(0, 16);
}

}  // namespace k8slab
