#include "virt/folder_server.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <linux/securebits.h>
#include <pwd.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "core/error.h"
#include "core/handle.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

constexpr std::string_view socket_flag = "--fd=";
constexpr std::string_view capabilities_flag = "--print-capabilities";

struct Sharing {
  uid_t user = 0;
  gid_t group = 0;
  bool is_read_only = true;
};

void expect_success(long result, std::string_view action) {
  if (result != 0) throw Error(fmt::format("the server of a mount cannot {}: {}", action, std::strerror(errno)));
}

Sharing sharing_of(int socket) {
  sockaddr_un address{};
  socklen_t size = sizeof address;
  expect_success(getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size), "find its socket");
  const std::string name = Path(address.sun_path).filename();
  const Strings parts = split(name, '-');
  if (parts.size() != 6 || !parse_unsigned(parts[2]) || !parse_unsigned(parts[3]))
    throw Error("the socket " + name + " is not for one of k8slab's mounts");
  return {static_cast<uid_t>(*parse_unsigned(parts[2])), static_cast<gid_t>(*parse_unsigned(parts[3])),
          parts[4] != "rw"};
}

/// virtiofsd needs to be root for its own sandbox, so the user is root in a namespace.
void become_user(const Sharing& sharing) {
  const passwd* account = getpwuid(sharing.user);
  expect_success(account != nullptr ? initgroups(account->pw_name, sharing.group) : setgroups(0, nullptr),
                 "take the user's groups");
  expect_success(setgid(sharing.group), "take the user's group");
  if (sharing.user == 0) return;
  // Ubuntu gives a usable namespace only to a process that has root's capabilities. They end there.
  expect_success(prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP), "keep its capabilities");
  expect_success(setuid(sharing.user), "become the user");
  expect_success(unshare(CLONE_NEWUSER), "make a user namespace");
  expect_success(prctl(PR_SET_DUMPABLE, 1), "own its files in /proc");
  File("/proc/self/setgroups", O_WRONLY).write("deny");
  File("/proc/self/uid_map", O_WRONLY).write(fmt::format("0 {} 1", sharing.user));
  File("/proc/self/gid_map", O_WRONLY).write(fmt::format("0 {} 1", sharing.group));
}

void make_every_mount_read_only() {
  expect_success(unshare(CLONE_NEWNS), "make a mount namespace");
  mount_attr attributes{.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
  expect_success(mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &attributes, sizeof attributes), "make it read-only");
}

/// A change of owner succeeds and does nothing. Making a setuid, setgid or device file fails.
void keep_files_plain() {
  const Handle<void, seccomp_release> filter(seccomp_init(SCMP_ACT_ALLOW));
  const auto expect_taken = [](int result) {
    errno = -result;
    expect_success(result, "filter its system calls");
  };
  const auto answer = [&](int call, int error, const std::vector<scmp_arg_cmp>& conditions = {}) {
    expect_taken(
        seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(error), call, conditions.size(), conditions.data()));
  };
  for (const int call :
       {SCMP_SYS(setresuid), SCMP_SYS(setresgid), SCMP_SYS(setgroups), SCMP_SYS(fchown), SCMP_SYS(fchownat)})
    answer(call, 0);

  const std::map<int, unsigned> places_of_the_mode{{SCMP_SYS(chmod), 1}, {SCMP_SYS(fchmod), 1}, {SCMP_SYS(fchmodat), 2},
                                                   {SCMP_SYS(open), 2},  {SCMP_SYS(openat), 3}, {SCMP_SYS(mknodat), 2}};
  for (const auto& [call, place] : places_of_the_mode) {
    for (const mode_t bit : {S_ISUID, S_ISGID}) answer(call, EPERM, {{place, SCMP_CMP_MASKED_EQ, bit, bit}});
  }
  for (const mode_t type : {S_IFCHR, S_IFBLK})
    answer(SCMP_SYS(mknodat), EPERM, {{2, SCMP_CMP_MASKED_EQ, S_IFMT, type}});
  // The filter cannot see the mode of the first, and libseccomp may not know the second. Callers fall back on the
  // above.
  constexpr int fchmodat2_call = 452;
  for (const int call : {SCMP_SYS(openat2), fchmodat2_call}) answer(call, ENOSYS);
  expect_taken(seccomp_load(filter.get()));
}

void confine(const Sharing& sharing) {
  // As virtiofsd would, if it still had the right. It holds open each file that the node knows of.
  const rlimit files{1'000'000, 1'000'000};
  setrlimit(RLIMIT_NOFILE, &files);
  become_user(sharing);
  if (sharing.is_read_only) make_every_mount_read_only();
  keep_files_plain();
}

}  // namespace

std::optional<Path> find_virtiofsd() {
  for (const char* folder : {"/etc/qemu/vhost-user", "/usr/share/qemu/vhost-user"}) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      const Json description = Json::parse(read_file(entry.path()), nullptr, false);
      Path program = text_at(description, "/binary");
      if (text_at(description, "/type") == "fs" && std::filesystem::exists(program, missing)) return program;
    }
  }
  return std::nullopt;
}

Path folder_server() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::string folder_alias(std::size_t place, const SharedFolder& folder) {
  return fmt::format("ua-{}-{}-{}-{}", place, geteuid(), getegid(), folder.is_read_only ? "ro" : "rw");
}

bool is_folder_server_call(std::span<char*> words) {
  return words.size() > 1 && (words[1] == capabilities_flag || std::string_view(words[1]).starts_with(socket_flag));
}

void run_folder_server(std::span<char*> words) {
  std::string program = find_virtiofsd().value_or("virtiofsd");
  if (words[1] != capabilities_flag) {
    const auto socket = parse_unsigned(std::string_view(words[1]).substr(socket_flag.size()));
    confine(sharing_of(socket ? static_cast<int>(*socket) : -1));
  }
  words[0] = program.data();
  execv(program.c_str(), words.data());
  throw Error(fmt::format("cannot run {}: {}", program, std::strerror(errno)));
}

}  // namespace k8slab
