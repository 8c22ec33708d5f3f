#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bootstrap/talos/client.h"
#include "bootstrap/talos/credentials.h"
#include "nodes/embedded.h"
#include "nodes/link/link.h"
#include "virt/live_devices.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// Through Talos's API. Before 1.13 that runs no command, so clocks are left to NTP.
class TalosLink : public GuestLink, LinkEnds {
 public:
  explicit TalosLink(const LinkEnds& ends) : LinkEnds(ends) {}

  std::string boot_id() override {
    return trim(client(6s).accepting_expired().read_file("/proc/sys/kernel/random/boot_id"));
  }

  void flush() override {
    if (instance.record().takes_talos_commands && cluster.is_formed()) client(30s).run({"sync"});
  }

  void wake(bool is_new_clone) override {
    if (is_new_clone) renew_leases();
    if (instance.record().takes_talos_commands) set_clock();
  }

  StringMap images(const Strings& /*names*/) override {
    StringMap found;
    wait_until("it to list its images", deadline(2min), [&]() -> Pending {
      const TalosClient talos = client(1min);
      if (const std::string release = talos.version(); Version::parse(release) < talos_with_image_import) {
        throw Error(
            fmt::format("Talos {} takes no images through its API", release),
            "Raise talos.version to 1.13, or push them to the registry that `registry: true` gives the cluster.");
      }
      found = talos.images(ImageStore::pods);
      return {};
    });
    return found;
  }

  void import_images(const Path& archive, const Strings& /*names*/, const TransferProgress& progress) override {
    client(15min).import_images(ImageStore::pods, archive, progress);
    flush();
  }

  void read_logs(const Strings& files, const LogSink& sink) override {
    const TalosClient talos = client(6s);
    for (const auto& service : talos.services())
      sink("services/" + url_encode(service.id) + ".log", [&] { return talos.service_log(service.id, 5000); });
    sink("system.txt", [&] {
      std::string text;
      for (const char* name : {"version", "cmdline", "partitions", "modules"})
        text += talos.read_file(std::string("/proc/") + name);
      return text;
    });
    for (const auto& path : files) sink("files" + path, [&] { return talos.read_file(path); });
  }

 private:
  TalosClient client(Duration patience) const {
    Secrets keys = secrets();
    return {instance.guest.address(), instance.reach(talos_port), TalosCredentials(keys).os_admin, deadline(patience)};
  }

  /// Has it forget the gateways and name servers of its leases, and take a lease on its access interface.
  void renew_leases() const {
    const Reservation& access = instance.mark.reservations.front();
    const Connection& connection = instance.connection();
    // Talos drops a lease when its link goes down. A busy node can miss that, so it is repeated until a lease is taken.
    // The API would tell nothing: a worker gets the certificate for its new address over the links that are down.
    std::optional<Clock::time_point> plugged_in;
    wait_until("a lease", deadline(3min), [&]() -> Pending {
      if (std::ranges::count(list_leases(connection, access.network), access.mac, &Lease::mac) > 0) return {};
      if (!plugged_in || since(*plugged_in) > 6s * deadline.factor) {
        unplug_interfaces(connection, instance.domain);
        sleep_for(300ms * deadline.factor);
        unplug_interfaces(connection, instance.domain, access.mac);
        plugged_in = Clock::now();
      }
      return access.mac.str() + " has not asked for one";
    });
    heal_interfaces(connection, instance.domain);
  }

  /// A node that answers and cannot run the command is only warned of.
  void set_clock() const {
    const TalosClient strict = client(30s);
    const TalosClient talos = strict.accepting_expired();
    // Told when it booted rather than the time, the node may take as long as it likes to start the command.
    double booted = 0;
    wait_until("Talos to answer", deadline(3min), [&]() -> Pending {
      const double uptime = std::strtod(talos.read_file("/proc/uptime").c_str(), nullptr);
      booted = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count() - uptime;
      return {};
    });
    try {
      talos.run({"sh", "-c", std::string(embedded::set_talos_clock_sh), "set-talos-clock",
                 std::to_string(std::llround(booted * 100))});
      wait_until("its new certificate", deadline(30s), [&]() -> Pending {
        strict.version();
        return {};
      });
    } catch (const Error& error) {
      reporter.warn(instance.guest.name +
                    ": its clock may be wrong until it next asks its time server: " + error.message);
    }
  }
};

}  // namespace

std::unique_ptr<GuestLink> talos_link(const LinkEnds& ends) {
  return std::make_unique<TalosLink>(ends);
}

}  // namespace k8slab
