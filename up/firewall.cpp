#include "up/firewall.h"

#include <fmt/format.h>

#include "core/process.h"

namespace k8slab {
namespace {

/// One rule serves every bridge that k8slab has named.
std::string interface_pattern(const Cluster& cluster) {
  const std::string& bridge = cluster.networks.front().bridge;
  return bridge.starts_with("k8slab") ? "k8slab+" : bridge.empty() ? "virbr+" : bridge;
}

}  // namespace

std::optional<std::string> forwarding_trouble(const Cluster& cluster) {
  if (cluster.networks.front().mode == NetworkMode::isolated) return std::nullopt;
  if (geteuid() != 0 || !can_run("iptables")) {
    if (!std::filesystem::exists("/sys/class/net/docker0")) return std::nullopt;
    return "Docker runs here, and its FORWARD policy of DROP may keep guests from the outside; only root can tell";
  }
  // With its iptables backend libvirt lets its own networks through; with nftables it cannot overrule this chain.
  const std::string chain = outcome_of({"iptables", "--wait", "1", "-S", "FORWARD"}).output;
  if (!contains(chain, "-P FORWARD DROP") || contains(chain, "LIBVIRT_FW") ||
      contains(chain, interface_pattern(cluster)))
    return std::nullopt;
  return "the FORWARD chain drops what it has no rule for, as Docker sets it to, so guests may not reach the outside";
}

std::string forwarding_remedy(const Cluster& cluster) {
  return fmt::format("sudo iptables -I FORWARD -i {0} -j ACCEPT && sudo iptables -I FORWARD -o {0} -j ACCEPT",
                     interface_pattern(cluster));
}

}  // namespace k8slab
