#include "access/port_keeper.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <list>

#include "core/folders.h"
#include "core/log.h"
#include "core/process.h"
#include "core/stored.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

constexpr int ports_version = 1;
/// The keeper's listeners follow it.
constexpr int lock_descriptor = 3;

Path ports_file(const ClusterFolder& folder) {
  return folder.path() / "ports.json";
}

Json as_stored(const KeptPort& port) {
  return {{"wanted", port.wanted}, {"target", port.target.host}, {"jump", port.jump}, {"local", port.local}};
}

KeptPorts read_kept(const Path& file) {
  KeptPorts ports;
  try {
    read_stored(file, ports_version, "", [&](const Json& stored) {
      for (const auto& entry : stored.at("ports")) {
        const Port wanted = entry.at("wanted");
        ports.push_back({wanted, {entry.at("target"), wanted.port}, entry.at("jump"), entry.at("local")});
      }
    });
  } catch (const Damaged& error) {
    log_debug(error.message);
  }
  return ports;
}

bool is_held(const File& file) {
  return flock(file.descriptor(), LOCK_SH | LOCK_NB) != 0;
}

/// Podman, Buildah and Skopeo look here for the authority of one registry. Docker checks none on loopback.
Path authority_file(const ClusterFolder& folder, const KeptPort& registry) {
  return expand_home(
      fmt::format("~/.config/containers/certs.d/localhost:{}/k8slab-{}.crt", registry.local, folder.cluster()));
}

Listener listener_for(const KeptPort& port, bool may_move) {
  try {
    return Listener(port.wanted.local);
  } catch (Error& error) {
    if (may_move) return Listener({port.wanted.local.host, 0});
    error.hint = "Free that port, or give it another under `ports` or `registry` in the file; then run `k8slab up`.";
    throw;
  }
}

}  // namespace

KeptPorts kept_ports(const ClusterFolder& folder) {
  const Path file = ports_file(folder);
  return std::filesystem::exists(file) && is_held(File(file, O_RDONLY)) ? read_kept(file) : KeptPorts();
}

void close_ports(const ClusterFolder& folder) {
  const Path path = ports_file(folder);
  if (!std::filesystem::exists(path)) return;
  for (const auto& port : read_kept(path)) {
    if (!port.wanted.is_registry || !environment("HOME")) continue;
    std::filesystem::remove(authority_file(folder, port));
    std::error_code has_others;
    std::filesystem::remove(authority_file(folder, port).parent_path(), has_others);
  }
  const File file(path, O_RDONLY);
  std::filesystem::remove(path);
  wait_until(std::string(port_keeper_name) + " to end", std::chrono::seconds(30),
             [&] { return is_held(file) ? Pending("it still runs") : std::nullopt; });
}

void keep_ports(const ClusterFolder& folder, KeptPorts ports, bool may_move) {
  const auto is_alike = [](const KeptPort& one, KeptPort other) {
    other.local = one.local;
    return as_stored(one) == as_stored(other);
  };
  if (!ports.empty() && std::ranges::equal(ports, kept_ports(folder), is_alike)) return;
  close_ports(folder);
  if (ports.empty()) return;

  std::vector<Listener> listeners;
  Json stored;
  for (auto& port : ports) {
    port.local = listeners.emplace_back(listener_for(port, may_move)).local().port;
    stored.push_back(as_stored(port));
  }
  write_stored(ports_file(folder), ports_version, {{"ports", stored}});
  for (const auto& port : ports) {
    if (port.wanted.is_registry && environment("HOME"))
      write_file(authority_file(folder, port), stored_admin(folder.secrets()).ca);
  }
  File file(ports_file(folder), O_RDONLY);
  file.lock(LOCK_EX);
  std::vector descriptors{file.descriptor()};
  for (const auto& listener : listeners) descriptors.push_back(listener.descriptor());
  start_detached({std::string(port_keeper_name), std::filesystem::absolute(ports_file(folder))}, descriptors);
}

void run_port_keeper(const Path& file) {
  fcntl(lock_descriptor, F_SETFD, FD_CLOEXEC);
  allow_many_connections();
  std::list<Forwarder> forwarders;
  int descriptor = lock_descriptor;
  for (const auto& port : read_kept(file)) forwarders.emplace_back(Listener(++descriptor), port.target, port.jump);
  std::error_code gone;
  while (std::filesystem::equivalent(file, fmt::format("/proc/self/fd/{}", lock_descriptor), gone))
    sleep_for(Duration(200));
}

}  // namespace k8slab
