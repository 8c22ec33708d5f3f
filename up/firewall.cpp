#include "up/firewall.h"

#include <fmt/format.h>

#include "core/files.h"
#include "core/process.h"

namespace k8slab {
namespace {

/// One rule serves every bridge that k8slab has named.
std::string interface_pattern(const Cluster& cluster) {
  const std::string& bridge = cluster.networks.front().bridge;
  if (bridge.empty()) return "virbr+";
  return bridge.starts_with("k8slab") ? "k8slab+" : bridge;
}

/// Each of its lines follows a line break. Empty if this user may not read it.
std::string settings_in(const Path& file) {
  return access(file.c_str(), R_OK) == 0 ? "\n" + read_file(file) : "";
}

/// With iptables, libvirt lets its own networks through. With nftables it cannot overrule the chains of iptables.
bool libvirt_uses_iptables(const Connection& connection) {
  if (connection.version() < Version{10, 4, 0}) return true;
  const std::string settings = replace_all(settings_in("/etc/libvirt/network.conf"), " ", "");
  // The distribution's default is there as a comment.
  const std::string key = contains(settings, "\nfirewall_backend=") ? "\nfirewall_backend=" : "\n#firewall_backend=";
  return contains(settings, key + "\"iptables\"");
}

/// Only root can read the rules.
std::optional<std::string> iptables_rules() {
  if (geteuid() != 0 || !can_run("iptables")) return std::nullopt;
  return outcome_of({"iptables", "--wait", "1", "-S"}).output;
}

bool drops(const std::string& rules, const std::string& chain, const std::string& ufw_chain,
           const std::string& interface) {
  const auto has_rule_in = [&](const std::string& it) { return contains(rules, "-A " + it + " -i " + interface); };
  return contains(rules, "-P " + chain + " DROP") && !has_rule_in(chain) && !has_rule_in(ufw_chain);
}

std::optional<FirewallTrouble> forwarding_trouble(const std::optional<std::string>& rules,
                                                  const std::string& interface) {
  // Appended, since ahead of libvirt's own rules they would open its closed networks to each other.
  const std::string remedy =
      fmt::format("sudo iptables -A FORWARD -i {0} -j ACCEPT && sudo iptables -A FORWARD -o {0} -j ACCEPT", interface);
  if (rules && drops(*rules, "FORWARD", "ufw-user-forward", interface)) {
    return {
        {"the FORWARD chain drops what it has no rule for, as Docker and ufw set it to, so guests may not reach "
         "the outside",
         remedy}};
  }
  const bool has_docker = std::filesystem::exists("/sys/class/net/docker0");
  if (rules || !has_docker) return std::nullopt;
  return {{"Docker runs here, and its FORWARD policy of DROP may keep guests from the outside; only root can tell",
           remedy}};
}

std::optional<FirewallTrouble> input_trouble(const std::optional<std::string>& rules, const std::string& interface) {
  const bool has_ufw = contains(settings_in("/etc/ufw/ufw.conf"), "\nENABLED=yes");
  const std::string remedy =
      has_ufw ? fmt::format(
                    "sudo ufw allow in on {0} to any port 67 proto udp && sudo ufw allow in on {0} to any port "
                    "53 && sudo ufw route allow in on {0}",
                    interface)
              : fmt::format(
                    "sudo iptables -A INPUT -i {0} -p udp --dport 67 -j ACCEPT && sudo iptables -A INPUT -i "
                    "{0} -p udp --dport 53 -j ACCEPT && sudo iptables -A INPUT -i {0} -p tcp --dport 53 -j "
                    "ACCEPT",
                    interface);
  if (rules && drops(*rules, "INPUT", "ufw-user-input", interface))
    return {{"the INPUT chain drops what it has no rule for, so guests may get neither a lease nor DNS", remedy}};
  if (rules || !has_ufw) return std::nullopt;
  return {{"ufw is on here, and may keep guests from their leases and from DNS; only root can tell", remedy}};
}

}  // namespace

std::vector<FirewallTrouble> firewall_troubles(const Cluster& cluster, const Connection& connection) {
  if (!connection.uri().is_local()) return {};
  const Network& network = cluster.networks.front();
  const bool is_libvirts = network.mode != NetworkMode::bridge;
  if (is_libvirts && libvirt_uses_iptables(connection)) return {};
  const auto rules = iptables_rules();
  const std::string interface = interface_pattern(cluster);
  std::vector<FirewallTrouble> troubles;
  if (const auto trouble = input_trouble(rules, interface); trouble && is_libvirts) troubles.push_back(*trouble);
  if (const auto trouble = forwarding_trouble(rules, interface); trouble && network.mode != NetworkMode::isolated)
    troubles.push_back(*trouble);
  return troubles;
}

}  // namespace k8slab
