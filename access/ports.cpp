#include "access/ports.h"

#include <fmt/format.h>

#include <algorithm>

#include "kube/registry_hosting.h"

namespace k8slab {

KeptPort route_to(const Port& wanted, const Instance& instance) {
  const Ip address = wanted.node.empty() ? instance.mark.api.value() : instance.guest.address();
  return {wanted, {address.str(), wanted.port}, instance.hypervisor->router.jump_for(address)};
}

void open_ports(const ClusterFolder& folder, const Instances& instances) {
  KeptPorts ports;
  for (const Port wanted : folder.journal().get(notes::cluster, "ports")) {
    const auto instance = std::ranges::find_if(
        instances, [&](const Instance& it) { return wanted.node.empty() || it.guest.name == wanted.node; });
    if (instance != instances.end()) ports.push_back(route_to(wanted, *instance));
  }
  keep_ports(folder, ports, instances.front().mark.clone.has_value());
}

std::string registry_on_this_machine(const ClusterFolder& folder) {
  for (const auto& port : kept_ports(folder)) {
    if (port.wanted.is_registry) return fmt::format("localhost:{}", port.local);
  }
  return "";
}

void announce_clones_registry(const ClusterFolder& folder, const KubeClient& api) {
  for (const auto& port : kept_ports(folder)) {
    if (!port.wanted.is_registry) continue;
    api.apply(registry_hosting_path, registry_hosting(fmt::format("localhost:{}", port.local),
                                                      fmt::format("localhost:{}", port.wanted.local.port)));
  }
}

Json describe_ports(const ClusterFolder& folder) {
  Json ports = Json::array();
  for (const auto& port : kept_ports(folder)) {
    const Port& wanted = port.wanted;
    ports.push_back({{"address", wanted.local.host},
                     {"port", port.local},
                     {"target", port.target.str()},
                     {"name", wanted.is_registry    ? "registry"
                              : wanted.node.empty() ? "api"
                                                    : fmt::format("{}:{}", wanted.node, wanted.port)}});
  }
  return ports;
}

}  // namespace k8slab
