#include "lifecycle/node_access.h"

#include <fmt/format.h>

#include "core/tasks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

std::string console_tail(const Site& site, const Node& node) {
  try {
    const std::string state = to_string(power_of(site.connection, node.domain));
    const std::string log = site.pool ? tail(site.pool->read(console_volume(node.domain))) : "";
    return fmt::format("{} is {}; its console {}", node.domain, state,
                       log.empty() ? "has shown nothing" : "ends with:\n" + log);
  } catch (const Error& error) {
    return "its console cannot be read: " + error.message;
  }
}

}  // namespace

Context make_context(Sites& sites, const KubeClient& api, Reporter& reporter, Phases& phases, Journal& journal,
                     Deadlines deadline) {
  const auto reach = [&sites](const Node& node, int port) {
    return site_of(sites, node).router.reach(node.address(), port);
  };
  const auto step = [&sites, &reporter](const Node& node, const std::string& action,
                                        const std::function<void()>& work) {
    try {
      run_step(reporter, node.name, action, work);
    } catch (Error& error) {
      if (error.evidence.empty()) error.evidence = console_tail(site_of(sites, node), node);
      if (error.hint.empty()) {
        error.hint = fmt::format(
            "`k8slab console {}` attaches to the node. `k8slab up` carries on from here, and --timeout gives it "
            "longer.",
            node.domain);
      }
      throw;
    }
  };
  return {reporter, phases, journal, deadline, api, reach, step};
}

bool ends_in_panic(const std::string& console) {
  return contains(tail(console, 1), "end Kernel panic");
}

void wait_for_lease(const Context& context, const Site& site, const Cluster& cluster, const Node& node,
                    bool is_first_boot) {
  const Interface& interface = node.interfaces.front();
  const Network& network = cluster.network(interface.network);
  // With several hosts, the lease may come from another's server.
  if (!network.has_dhcp() || cluster.hosts.size() > 1) return;
  context.step(node, "wait for its lease", [&] {
    wait_until(interface.address.str(), context.deadline(std::chrono::minutes(3)), [&]() -> Pending {
      if (power_of(site.connection, node.domain) != Power::running) throw Error("the domain stopped running");
      std::string seen = fmt::format(
          "{} has not asked for a lease; its disk may not boot, or a firewall may drop UDP 67 on the bridge",
          interface.mac.str());
      for (const auto& lease : list_leases(site.connection, network.libvirt_name)) {
        if (lease.mac == interface.mac && lease.address == interface.address) return {};
        if (lease.mac == interface.mac)
          seen = fmt::format("{} was given {} instead", interface.mac.str(), lease.address.str());
      }
      if (is_first_boot && ends_in_panic(site.pool->read(console_volume(node.domain)))) {
        throw Error("its kernel panicked",
                    fmt::format("`k8slab up --rebuild {}` tries again. If it recurs, check `image`.", node.name));
      }
      return seen;
    });
  });
}

}  // namespace k8slab
