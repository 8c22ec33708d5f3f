#include "up/preflight.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/allocation.h"
#include "core/error.h"
#include "images/mirrors.h"
#include "state/port_keeper.h"
#include "up/device_checks.h"
#include "up/firewall.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

struct Findings {
  std::set<std::string> problems;
  Strings warnings;
};

bool is_defined(const Hypervisor& hypervisor, const Cluster& cluster, const Node& node) {
  const auto* domain = hypervisor.domain(node.domain);
  return domain != nullptr && belongs_to(domain->mark, cluster.name);
}

void check_names(const Cluster& cluster, const Hypervisor& hypervisor, Findings& findings) {
  const auto foreign = [&](const char* kind, const std::string& name, const std::optional<Mark>& mark) {
    findings.problems.insert(fmt::format("the {} {} exists and {}; remove it, or choose another name with --name", kind,
                                         name,
                                         mark ? "belongs to the cluster " + mark->cluster : "is not this cluster's"));
  };
  for (const auto& network : cluster.networks) {
    const auto* info = hypervisor.network(network.libvirt_name);
    if (network.mode != NetworkMode::existing && info != nullptr && !belongs_to(info->mark, cluster.name))
      foreign("network", info->name, info->mark);
  }
  const bool is_new = hypervisor.marks_of(cluster.name).empty();
  for (const auto& network : cluster.networks) {
    const std::string filter = filter_name(cluster, network);
    if (is_new && network.allow && has_filter(hypervisor.connection, filter)) foreign("filter", filter, std::nullopt);
  }
  const auto own_volumes = hypervisor.volumes_of(cluster.name);
  for (const auto& node : cluster.nodes) {
    if (node.host != hypervisor.host.name) continue;
    for (const auto& volume : NodeVolumes(cluster, node).all()) {
      if (!own_volumes.contains(volume) && hypervisor.pool->has(volume)) foreign("volume", volume, std::nullopt);
    }
    for (const auto& domain : hypervisor.domains) {
      if (domain.name == node.domain && !belongs_to(domain.mark, cluster.name))
        foreign("domain", domain.name, domain.mark);
      // A clone has the MACs of its original, on networks of its own.
      if (domain.mark && domain.mark->is_of_a_clone()) continue;
      for (const auto& interface : node.interfaces) {
        if (is_defined(hypervisor, cluster, node) || domain.name == node.domain ||
            std::ranges::count(domain.macs, interface.mac) == 0)
          continue;
        findings.problems.insert(fmt::format("the MAC {} of {} belongs to the domain {}; give the node another",
                                             interface.mac.str(), node.name, domain.name));
      }
    }
  }
}

void check_new_network(const Network& network, const Hypervisor& hypervisor, Findings& findings) {
  const bool local = hypervisor.connection.uri().is_local();
  const bool bridge_exists = local && std::filesystem::exists("/sys/class/net/" + network.bridge);
  if (network.mode == NetworkMode::bridge) {
    if (local && !bridge_exists)
      findings.problems.insert(
          fmt::format("the host has no bridge {}; make it first, or use another mode", network.bridge));
    return;
  }
  if (bridge_exists)
    findings.problems.insert(fmt::format("the interface {} exists; give the network another `bridge`", network.bridge));
  for (const auto& subnet : subnets_of(network)) {
    const auto clash = [&](const std::string& other, const Cidr& theirs) {
      if (!subnet.overlaps(theirs)) return;
      findings.problems.insert(
          fmt::format("the network \"{}\", {}, overlaps {}, {}; give it another cidr, or none to have one chosen",
                      network.name, subnet.str(), other, theirs.str()));
    };
    for (const auto& info : hypervisor.networks) {
      for (const auto& theirs : info.subnets) clash("libvirt's network " + info.name, theirs);
    }
    for (const auto& route : routes_of(hypervisor)) {
      if (std::ranges::count(hypervisor.networks, route.device, &NetworkInfo::bridge) == 0)
        clash("the host's route on " + route.device, route.destination);
    }
  }
}

void check_inner_subnets(const std::string& key, const std::vector<Cidr>& subnets, const Hypervisor& hypervisor,
                         Findings& findings) {
  for (const auto& subnet : subnets) {
    for (const auto& info : hypervisor.networks) {
      for (const auto& theirs : info.subnets) {
        if (subnet.overlaps(theirs))
          findings.problems.insert(fmt::format("{} {} overlaps libvirt's network {}, {}; choose another", key,
                                               subnet.str(), info.name, theirs.str()));
      }
    }
    for (const auto& route : routes_of(hypervisor)) {
      if (!subnet.overlaps(route.destination)) continue;
      findings.warnings.push_back(
          fmt::format("{} {} overlaps the host's route to {} on {}, so the cluster cannot reach those addresses", key,
                      subnet.str(), route.destination.str(), route.device));
    }
  }
}

void check_reservations(const Cluster& cluster, const Hypervisors& hypervisors, const Hypervisor& hypervisor,
                        const NetworkInfo& info, Findings& findings) {
  const auto leases = list_leases(hypervisor.connection, info.name);
  for (const auto& node : cluster.nodes) {
    if (std::ranges::any_of(hypervisors, [&](const Hypervisor& it) { return is_defined(it, cluster, node); })) continue;
    for (const auto& wanted : reservations_of(cluster, node)) {
      if (wanted.network != info.name) continue;
      for (const auto& entry : info.entries) {
        const bool collides = entry.address == wanted.address || entry.mac == wanted.mac ||
                              std::ranges::count(entry.names, wanted.names.front()) > 0;
        if (!collides || is_entry_of(entry, {wanted})) continue;
        findings.problems.insert(
            fmt::format("{} needs {} and {}, but the network {} has an entry for {} ({}); give the node others, or "
                        "remove that with `virsh net-update`",
                        node.name, wanted.address.str(), wanted.mac.str(), info.name, entry.address.str(),
                        trim(join(entry.names, " ") + " " + (entry.mac ? entry.mac->str() : ""))));
      }
      for (const auto& lease : leases) {
        if (lease.address != wanted.address || lease.mac == wanted.mac) continue;
        findings.problems.insert(fmt::format(
            "{} needs {}, which is leased to {} until {}; wait, or give the node that MAC or another address",
            node.name, wanted.address.str(), lease.mac.str(), format_local_time(lease.expires, "%F %T")));
      }
    }
  }
}

void check_memory(const Cluster& cluster, const Hypervisor& hypervisor, Findings& findings) {
  Bytes needed = 0;
  for (const auto& node : cluster.nodes) {
    if (node.host != hypervisor.host.name) continue;
    const auto* domain = hypervisor.domain(node.domain);
    const bool runs = is_defined(hypervisor, cluster, node) && domain->power != Power::off;
    needed += node.memory - std::min(node.memory, runs ? parse_size(domain->mark->fact("memory")).value_or(0) : 0);
  }
  if (const Bytes available = hypervisor.connection.available_memory(); needed > available) {
    findings.problems.insert(fmt::format(
        "the nodes need {} of memory, and {} has {} available; use fewer or smaller nodes, or stop other guests",
        format_size(needed), hypervisor.host.uri, format_size(available)));
  }
}

void check_ports(const Cluster& cluster, Findings& findings) {
  const KeptPorts own = kept_ports(ClusterFolder(cluster.name));
  for (const auto& port : cluster.ports) {
    try {
      if (std::ranges::count(own, port.local.port, &KeptPort::local) == 0) const Listener trial(port.local);
    } catch (const Error& error) {
      findings.problems.insert(fmt::format("{}; free it, or choose another {}", error.message,
                                           port.is_registry ? "with `registry: {port: N}`" : "under `ports`"));
    }
  }
}

void warn_about_egress(const Cluster& cluster, Findings& findings) {
  const Network& network = cluster.networks.front();
  if (network.mode == NetworkMode::route) {
    findings.warnings.push_back(
        fmt::format("nodes and pods on a routed network reach the outside only if its router sends {0} to the "
                    "hypervisor, as with `ip route add {0} via HYPERVISOR_ADDRESS`",
                    network.cidr.str()));
  }
  if (cluster.takes_payload() || !network.lacks_egress()) return;
  Strings needed{"ghcr.io", "registry.k8s.io"};
  if (cluster.talos_version < Version{1, 12, 0}) needed.emplace_back("gcr.io");
  const StringMap mirrors = registry_mirrors_for_nodes(cluster.mirrors);
  std::erase_if(needed, [&](const auto& registry) { return mirrors.contains(registry) || mirrors.contains("*"); });
  if (needed.empty()) return;
  findings.warnings.push_back(fmt::format(
      "before Talos 1.13, nodes pull their own images, and this network ({}) may not let them reach {}; if it does "
      "not, they never become Ready. Raise talos.version, name a registry that they can reach under `mirrors`, or use "
      "`mode: nat`",
      to_string(network.mode), join(needed, ", ")));
}

}  // namespace

Strings check_hosts(const Hypervisors& hypervisors, const Plan& plan) {
  const Cluster& cluster = plan.cluster;
  Findings findings;
  for (const auto& hypervisor : hypervisors) {
    check_names(cluster, hypervisor, findings);
    check_memory(cluster, hypervisor, findings);
    findings.problems.merge(missing_devices(cluster, hypervisor));
    for (const auto& network : cluster.networks) {
      const auto* info = hypervisor.network(network.libvirt_name);
      if (info == nullptr) check_new_network(network, hypervisor, findings);
      if (info != nullptr && network.has_dhcp()) check_reservations(cluster, hypervisors, hypervisor, *info, findings);
    }
    if (!plan.is_from_scratch()) continue;
    for (const auto& trouble : firewall_troubles(cluster, hypervisor.connection))
      findings.warnings.push_back(trouble.cause + ". `k8slab doctor` prints the command that lets them through");
    check_inner_subnets("kubernetes.podSubnet", cluster.kubernetes.pod_subnets, hypervisor, findings);
    check_inner_subnets("kubernetes.serviceSubnet", cluster.kubernetes.service_subnets, hypervisor, findings);
  }
  check_ports(cluster, findings);
  if (!findings.problems.empty()) {
    throw Error("the host is not ready for this cluster:\n  " +
                    join({findings.problems.begin(), findings.problems.end()}, "\n  "),
                "Nothing was changed.");
  }
  if (plan.is_from_scratch()) warn_about_egress(cluster, findings);
  return findings.warnings;
}

void check_disks(const Hypervisors& hypervisors, const Plan& plan, const DiskImage& image, Bytes payload_size) {
  for (const auto& upload : plan.all<step::UploadBase>()) {
    if (upload.volume == base_volume(image.sha256, image.format)) continue;
    throw Error(
        fmt::format("the volume {} is missing or damaged, and the file's image is no longer the one that it held",
                    upload.volume),
        "Nothing was changed. Put the volume back, or make the nodes anew with `k8slab up --rebuild NODE`.");
  }
  for (const auto& hypervisor : hypervisors) {
    Bytes needed = 0;
    for (const auto& node : plan.fresh_nodes()) {
      if (node.host != hypervisor.host.name || node.blank) continue;
      if (node.disk < image.virtual_size) {
        throw Error(fmt::format("{} has a disk of {}, but the image needs {}", node.name, format_size(node.disk),
                                format_size(image.virtual_size)),
                    "Raise `disk` in the node's group.");
      }
      needed += std::min(node.disk, written_by_a_node);
    }
    // A pool that is yet to be made cannot be asked; `up` checks again once it is there.
    if (needed == 0 || !hypervisor.pool->is_active()) continue;
    needed += payload_size +
              (hypervisor.pool->has_whole(base_volume(image.sha256, image.format)) ? 0 : allocated_size(image.path));
    if (needed > hypervisor.pool->available()) {
      throw Error(fmt::format("the cluster needs about {} in the pool {} ({}), which has {} free", format_size(needed),
                              hypervisor.pool->name(), hypervisor.pool->folder().string(),
                              format_size(hypervisor.pool->available())),
                  "Free some space there, or name another pool in libvirt.pool.");
    }
  }
}

}  // namespace k8slab
