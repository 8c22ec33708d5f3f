#include "cloudinit/agent/setup.h"

#include <fmt/format.h>

#include "cloudinit/embedded.h"
#include "cloudinit/system/system.h"
#include "cluster/allocation.h"

namespace k8slab {

CopiedFile clone_settings(const Cluster& cluster, const Node& node) {
  Strings macs;
  Strings addresses;
  Strings gateways;
  for (const auto& interface : node.interfaces) {
    const Network& network = cluster.network(interface.network);
    macs.push_back(interface.mac.str());
    addresses.push_back(fmt::format("{}/{}", interface.address.str(), network.cidr.prefix));
    gateways.push_back(network.gateway.str());
  }
  const auto& vip = cluster.kubernetes.vip;
  return {"/etc/k8slab/clone.env",
          fmt::format("access_mac={}\nmacs=({})\naddresses=({})\nold_gateways=({})\nold_vip={}\n",
                      access_mac(node.interfaces.front().mac).str(), join(macs, " "), join(addresses, " "),
                      join(gateways, " "), vip && node.is_control_plane() ? vip->str() : ""),
          "0644"};
}

RoleSetup agent_setup(const Cluster& cluster, const Node& node) {
  RoleSetup setup{{{"/usr/local/lib/k8slab/agent", std::string(embedded::agent_sh), "0755"},
                   {"/etc/systemd/system/k8slab-agent.service", std::string(embedded::k8slab_agent_service), "0644"}},
                  {{"systemctl", "--quiet", "--no-reload", "--no-block", "enable", "--now", "k8slab-agent"}}};
  if (!cluster.can_be_cloned()) return setup;
  // With no policy for its name, the access interface can be used before udev has seen it.
  const std::string link =
      fmt::format("[Match]\nMACAddress={}\n[Link]\nNamePolicy=\n", access_mac(node.interfaces.front().mac).str());
  setup.files.insert(setup.files.end(),
                     {{"/usr/local/lib/k8slab/clone-network", std::string(embedded::clone_network_sh), "0755"},
                      {"/usr/local/lib/k8slab/network", network_functions(), "0644"},
                      clone_settings(cluster, node),
                      {"/etc/systemd/network/05-k8slab-access.link", link, "0644"}});
  return setup;
}

}  // namespace k8slab
