#include "snapshots/talos_guest.h"

#include <algorithm>
#include <cmath>

#include "core/tasks.h"
#include "snapshots/embedded.h"
#include "virt/live_devices.h"
#include "virt/networks.h"

namespace k8slab {

using namespace std::chrono_literals;

void renew_talos_leases(const Instance& instance, const AccessInterface& access, Deadlines deadline) {
  // Talos drops a lease when its link goes down. A busy node can miss that, so it is repeated until a lease is taken.
  // The API would tell nothing: a worker gets the certificate for its new address over the links that are down.
  std::optional<Clock::time_point> plugged_in;
  wait_until("a lease", deadline(3min), [&]() -> Pending {
    if (std::ranges::count(list_leases(instance.connection(), access.network), access.mac, &Lease::mac) > 0) return {};
    if (!plugged_in || since(*plugged_in) > 6s * deadline.factor) {
      unplug_interfaces(instance.connection(), instance.domain);
      sleep_for(300ms * deadline.factor);
      unplug_interfaces(instance.connection(), instance.domain, access.mac);
      plugged_in = Clock::now();
    }
    return access.mac.str() + " has not asked for one";
  });
  heal_interfaces(instance.connection(), instance.domain);
}

void set_talos_clock(const ExistingCluster& cluster, const Instance& instance, Deadlines deadline, Reporter& reporter) {
  const TalosClient strict = cluster.talos(instance, deadline(30s));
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

}  // namespace k8slab
