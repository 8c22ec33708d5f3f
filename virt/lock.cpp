#include "virt/lock.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <condition_variable>

#include "core/digest.h"
#include "core/tasks.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;
using SecretHandle = Handle<virSecret, virSecretFree>;

constexpr std::string_view usage_prefix = "k8slab lock: ";
constexpr Duration beat_interval = 2s;
constexpr Duration silence_of_the_dead = 15s;

/// The processes that see each other's `HostLock`s. Cloned machines differ in nothing but their boot.
const std::string& this_place() {
  static const std::string place =
      sha256(read_file("/proc/sys/kernel/random/boot_id") + host_lock_scope()).substr(0, 16);
  return place;
}

std::string this_process() {
  utsname system{};
  uname(&system);
  return fmt::format("process {} on {}", getpid(), system.nodename);
}

/// A lock as it was at one moment. Its description has the holder, its place and its count of beats, a line each.
struct Sighting {
  std::string uuid;
  std::string description;

  bool operator==(const Sighting&) const = default;
  std::string holder() const { return split(description, '\n').front(); }
  bool is_from_here() const { return contains(description, "\n" + this_place() + "\n"); }
  bool has_died_here() const { return is_from_here() && HostLock(uuid, std::try_to_lock).is_held(); }
};

std::optional<Sighting> look_at(const SecretHandle& secret) {
  if (!secret) return std::nullopt;
  char* text = check_lookup(virSecretGetXMLDesc(secret.get(), 0), VIR_ERR_NO_SECRET, "read a lock");
  if (text == nullptr) return std::nullopt;
  const auto document = take_xml(text, "read a lock");
  return Sighting{document.document_element().child_value("uuid"),
                  document.document_element().child_value("description")};
}

SecretHandle find_lock(const Connection& connection, const std::string& name) {
  return SecretHandle(check_lookup(
      virSecretLookupByUsage(connection.get(), VIR_SECRET_USAGE_TYPE_TLS, (std::string(usage_prefix) + name).c_str()),
      VIR_ERR_NO_SECRET, "look for the lock on " + name));
}

/// By its UUID, so that a lock which another has taken meanwhile stays.
void remove_lock(const Connection& connection, const std::string& uuid) {
  if (const SecretHandle secret(virSecretLookupByUUIDString(connection.get(), uuid.c_str())); secret)
    virSecretUndefine(secret.get());
}

}  // namespace

HypervisorLock::HypervisorLock(Connections connections, std::string name,
                               const std::function<void(const std::string&)>& on_wait)
    : connections_(std::move(connections)), name_(std::move(name)), uuid_(random_uuid()), sign_of_life_(uuid_) {
  const auto start = Clock::now();
  bool told = !on_wait;
  acquire([&](const std::string& holder, bool /*is_alive*/) {
    if (since(start) > 300ms && !std::exchange(told, true)) on_wait(holder);
    return false;
  });
}

HypervisorLock::HypervisorLock(Connections connections, std::string name, std::try_to_lock_t /*unused*/)
    : connections_(std::move(connections)), name_(std::move(name)), uuid_(random_uuid()), sign_of_life_(uuid_) {
  acquire([](const std::string& /*holder*/, bool is_alive) { return is_alive; });
}

HypervisorLock::~HypervisorLock() {
  if (!is_held()) return;
  heart_.request_stop();
  heart_.join();
  if (is_lost_) interrupt_all(std::nullopt);
  release();
}

bool HypervisorLock::write(const Connection& connection, unsigned beat) const {
  pugi::xml_document document;
  auto secret = add(document, "secret", {{"ephemeral", "yes"}, {"private", "yes"}});
  add_text(secret, "uuid", uuid_);
  add_text(secret, "description", fmt::format("{}\n{}\n{}", this_process(), this_place(), beat));
  add_text(add(secret, "usage", {{"type", "tls"}}), "name", std::string(usage_prefix) + name_);
  if (SecretHandle(virSecretDefineXML(connection.get(), to_text(document).c_str(), 0))) return true;
  const Error error = libvirt_error("take the lock on " + name_);
  if (contains(error.message, "already defined")) return false;
  throw Error(error);
}

void HypervisorLock::release() const {
  for (const auto* connection : connections_) remove_lock(*connection, uuid_);
}

void HypervisorLock::acquire(const std::function<bool(const std::string&, bool)>& give_up) {
  std::optional<Sighting> last;
  auto changed = Clock::now();
  while (true) {
    const auto busy = std::ranges::find_if_not(connections_, [&](const auto* it) { return write(*it, 0); });
    if (busy == connections_.end()) break;
    // All or none, so that two commands that list their hosts in different orders cannot block each other.
    release();
    // Only looking, since libvirt logs each refused attempt.
    while (const auto seen = look_at(find_lock(**busy, name_))) {
      const bool has_moved = last && seen != last;
      if (seen != std::exchange(last, seen)) changed = Clock::now();
      const bool is_dead = seen->is_from_here() ? seen->has_died_here() : since(changed) > silence_of_the_dead;
      if (is_dead) remove_lock(**busy, seen->uuid);
      if (!is_dead && give_up(seen->holder(), has_moved || seen->is_from_here())) return;
      sleep_for(Duration(20 + stable_hash(uuid_) % 60));
    }
  }
  heart_ = std::jthread([this](const std::stop_token& stop) { keep_alive(stop); });
}

void HypervisorLock::keep_alive(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  try {
    for (unsigned beat = 1; !alarm.wait_for(lock, stop, beat_interval, [&] { return stop.stop_requested(); }); ++beat) {
      for (const auto* connection : connections_) {
        const auto seen = look_at(find_lock(*connection, name_));
        if (seen && seen->uuid == uuid_ && write(*connection, beat)) continue;
        throw Error("this command stood still for so long that another took its lock on " + name_,
                    "Run the command again to carry on.");
      }
    }
  } catch (const Error& error) {
    is_lost_ = true;
    interrupt_all(error);
  }
}

void remove_dead_locks(const Connection& connection, bool from_anywhere) {
  virSecretPtr* array = nullptr;
  const int count = virConnectListAllSecrets(connection.get(), &array, VIR_CONNECT_LIST_SECRETS_EPHEMERAL);
  check(count, "list locks");
  for_each_parallel(take_all<SecretHandle>(array, count), [&](const SecretHandle& secret) {
    const std::string usage = virSecretGetUsageID(secret.get());
    const auto seen = usage.starts_with(usage_prefix) ? look_at(secret) : std::nullopt;
    if (seen && seen->has_died_here()) remove_lock(connection, seen->uuid);
    if (!seen || seen->is_from_here() || !from_anywhere) return;
    const HypervisorLock taken_if_dead({&connection}, usage.substr(usage_prefix.size()), std::try_to_lock);
  });
}

}  // namespace k8slab
