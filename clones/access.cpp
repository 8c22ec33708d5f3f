#include "clones/access.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "virt/live_devices.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// The node of a clone's clone still has the lease of the first, and asks anew once it has missed its cable.
void replug(const Instance& instance, Mac mac) {
  set_link(instance.connection(), instance.domain, mac, false);
  // Linux looks at its links once a second.
  run_to_the_end([] { sleep_for(1200ms); });
  set_link(instance.connection(), instance.domain, mac, true);
}

}  // namespace

void start_with_access(const Instance& instance, const AccessInterface& access, bool has_memory, Deadlines deadline,
                       Reporter& reporter) {
  const Connection& connection = instance.connection();
  const bool is_stale =
      has_memory && std::ranges::count(instance.hypervisor->domain(instance.domain)->macs, access.mac) > 0;
  if (has_memory && !is_stale) attach_device(connection, instance.domain, interface_xml(access));
  start_domain(connection, instance.domain);
  if (instance.guest.blank) return;

  run_step(reporter, instance.guest.name, "wait for its lease", [&] {
    auto next_replug = Clock::now();
    try {
      wait_until(instance.guest.address().str(), deadline(3min), [&]() -> Pending {
        if (std::ranges::count(list_leases(connection, access.network), access.mac, &Lease::mac) > 0) return {};
        if (is_stale && Clock::now() >= next_replug) {
          replug(instance, access.mac);
          next_replug = Clock::now() + deadline.factor * 3s;
        }
        return access.mac.str() + " has not asked for a lease";
      });
    } catch (Error& error) {
      error.hint = fmt::format(
          "The nodes of a clone need netplan and systemd-networkd, and the host's firewall must let UDP 67 in on the "
          "bridge. `k8slab console {}` attaches to the node.",
          instance.domain);
      throw;
    }
  });
}

}  // namespace k8slab
