#include "cloudinit/clone/setup.h"

#include <fmt/format.h>

#include "cloudinit/embedded.h"
#include "cluster/allocation.h"

namespace k8slab {

RoleSetup clone_setup(const Cluster& cluster, const Node& node) {
  if (!cluster.can_be_cloned()) return {};
  const std::string mac = access_mac(node.interfaces.front().mac).str();
  Strings addresses;
  Strings gateways;
  for (const auto& interface : node.interfaces) {
    const Network& network = cluster.network(interface.network);
    addresses.push_back(fmt::format("{}/{}", interface.address.str(), network.cidr.prefix));
    gateways.push_back(network.gateway.str());
  }
  const auto& vip = cluster.kubernetes.vip;
  const std::string settings =
      fmt::format("access_mac={}\naddresses=({})\nold_gateways=({})\nold_vip={}\n", mac, join(addresses, " "),
                  join(gateways, " "), vip && node.is_control_plane() ? vip->str() : "");
  const std::string rule = fmt::format(
      "ACTION!=\"remove\", SUBSYSTEM==\"net\", ATTR{{address}}==\"{}\", "
      "ENV{{SYSTEMD_WANTS}}+=\"k8slab-clone.service\"\n",
      mac);
  return {{{"/etc/k8slab/clone.env", settings, "0644"},
           {"/etc/systemd/network/05-k8slab-access.network",
            replace_all(std::string(embedded::access_network), "@ACCESS_MAC@", mac), "0644"},
           {"/etc/udev/rules.d/90-k8slab-clone.rules", rule, "0644"},
           {"/etc/systemd/system/k8slab-clone.service", std::string(embedded::k8slab_clone_service), "0644"},
           {clone_network_script, std::string(embedded::clone_network_sh), "0755"}},
          {{"sh", "-c", "networkctl reload || true"}}};
}

}  // namespace k8slab
