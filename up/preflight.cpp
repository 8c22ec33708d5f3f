#include "up/preflight.h"

#include <fmt/format.h>

#include <algorithm>

#include "access/port_keeper.h"
#include "cluster/allocation.h"
#include "core/error.h"
#include "images/mirrors.h"
#include "up/device_checks.h"
#include "up/firewall.h"
#include "virt/filters.h"
#include "virt/memory_claim.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

struct Findings {
  std::set<std::string> problems;
  Strings warnings;
  /// The problems that go when other clusters do.
  std::vector<std::pair<Host, Bytes>> passing_lacks_of_memory;
};

bool is_defined(const Hypervisor& hypervisor, const Cluster& cluster, const Node& node) {
  const auto* domain = hypervisor.domain(node.domain);
  return domain != nullptr && belongs_to(domain->mark, cluster.name);
}

/// What a plan is to have on one hypervisor, by kind and name.
using Names = std::set<std::pair<std::string, std::string>>;

Names names_in(const Plan& plan, const std::string& host) {
  Names names;
  const auto add = [&](const Mark& mark) {
    if (!mark.domain.empty()) names.emplace("domain", mark.domain);
    if (!mark.network.empty()) names.emplace("network", mark.network);
    // A restore makes no volume or filter that the cluster has not had.
    if (!plan.all<step::Discard>().empty()) return;
    for (const auto& volume : mark.volumes) names.emplace("volume", volume);
    for (const auto& filter : mark.filters) names.emplace("filter", filter);
  };
  for (const auto& network : plan.blueprint.networks) add(network.mark);
  for (const auto& machine : plan.blueprint.machines) {
    if (machine.host == host) add(machine.mark);
  }
  if (!plan.cluster || plan.is_a_clone) return names;
  for (const auto& network : plan.cluster->networks) {
    if (network.mode != NetworkMode::existing) names.emplace("network", network.libvirt_name);
    if (network.allow && plan.is_from_scratch()) names.emplace("filter", filter_name(*plan.cluster, network));
  }
  for (const auto& node : plan.cluster->nodes) {
    if (node.host != host) continue;
    names.emplace("domain", node.domain);
    // A snapshot's node may have had its volumes struck from the marks since.
    if (std::ranges::count(plan.blueprint.machines, node.domain, &Blueprint::Machine::saved_domain) > 0) continue;
    for (const auto& volume : NodeVolumes(*plan.cluster, node).all()) names.emplace("volume", volume);
  }
  return names;
}

void check_names(const Plan& plan, const std::string& cluster, const Hypervisor& hypervisor, Findings& findings) {
  const auto own_volumes = hypervisor.volumes_of(cluster);
  const bool is_new = hypervisor.marks_of(cluster).empty();
  for (const auto& [kind, name] : names_in(plan, hypervisor.host.name)) {
    const auto* domain = kind == "domain" ? hypervisor.domain(name) : nullptr;
    const auto* network = kind == "network" ? hypervisor.network(name) : nullptr;
    const auto mark = domain != nullptr ? domain->mark : network != nullptr ? network->mark : std::nullopt;
    const bool is_anothers = ((domain != nullptr || network != nullptr) && !belongs_to(mark, cluster)) ||
                             (kind == "volume" && !own_volumes.contains(name) && hypervisor.pool->has(name)) ||
                             (kind == "filter" && is_new && has_filter(hypervisor.connection, name));
    if (!is_anothers) continue;
    findings.problems.insert(fmt::format("the {} {} exists and {}; remove it, or choose another name with --name", kind,
                                         name,
                                         mark ? "belongs to the cluster " + mark->cluster : "is not this cluster's"));
  }
}

void check_macs(const Cluster& cluster, const Hypervisor& hypervisor, Findings& findings) {
  for (const auto& node : cluster.nodes) {
    if (node.host != hypervisor.host.name || is_defined(hypervisor, cluster, node)) continue;
    for (const auto& domain : hypervisor.domains) {
      // A clone has the MACs of its original, on networks of its own.
      if (domain.name == node.domain || (domain.mark && domain.mark->clone)) continue;
      for (const auto& interface : node.interfaces) {
        if (std::ranges::count(domain.macs, interface.mac) == 0) continue;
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

Bytes memory_of_other_clusters(const Hypervisor& hypervisor, const std::string& cluster) {
  Bytes total = claimed_memory(hypervisor.connection);
  // Not as it was last looked at, since a claim may have ended meanwhile.
  for (const auto& domain : list_domains(hypervisor.connection)) {
    if (domain.power != Power::off && domain.mark && !domain.mark->is_too_new && domain.mark->cluster != cluster)
      total += node_record(*domain.mark).memory;
  }
  return total;
}

void check_memory(const Plan& plan, const std::string& cluster, const Hypervisor& hypervisor, Findings& findings) {
  if (!plan.memory.contains(hypervisor.host.name)) return;
  const Bytes needed = plan.memory.at(hypervisor.host.name);
  const Bytes available = unclaimed_memory(hypervisor.connection, needed);
  if (needed <= available) return;
  const bool could_overcommit =
      std::ranges::any_of(plan.blueprint.machines, [](const auto& it) { return it.resumption.is_mapped(); });
  findings.problems.insert(fmt::format("the nodes need {} of memory, and {} has {} available; {}, or stop other guests",
                                       format_size(needed), hypervisor.host.uri, format_size(available),
                                       could_overcommit ? "raise libvirt.overcommit" : "use fewer or smaller nodes"));
  // Another cluster may have gone since the first figure was read.
  const Bytes of_others = memory_of_other_clusters(hypervisor, cluster);
  if (needed <= of_others + unclaimed_memory(hypervisor.connection, 0))
    findings.passing_lacks_of_memory.emplace_back(hypervisor.host, needed);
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

void check_for_the_file(const Plan& plan, const Hypervisors& hypervisors, Findings& findings) {
  const Cluster& cluster = *plan.cluster;
  const bool is_new = plan.is_from_scratch() || !plan.blueprint.networks.empty();
  for (const auto& hypervisor : hypervisors) {
    check_macs(cluster, hypervisor, findings);
    findings.problems.merge(missing_devices(cluster, hypervisor));
    for (const auto& network : cluster.networks) {
      const auto* info = hypervisor.network(network.libvirt_name);
      if (info == nullptr) check_new_network(network, hypervisor, findings);
      if (info != nullptr && network.has_dhcp()) check_reservations(cluster, hypervisors, hypervisor, *info, findings);
    }
    if (!is_new) continue;
    for (const auto& trouble : firewall_troubles(cluster, hypervisor.connection))
      findings.warnings.push_back(trouble.cause + ". `k8slab doctor` prints the command that lets them through");
    check_inner_subnets("kubernetes.podSubnet", cluster.kubernetes.pod_subnets, hypervisor, findings);
    check_inner_subnets("kubernetes.serviceSubnet", cluster.kubernetes.service_subnets, hypervisor, findings);
  }
  check_ports(cluster, findings);
  if (is_new) warn_about_egress(cluster, findings);
}

}  // namespace

Strings check_hosts(const ExistingCluster& site, const Plan& plan) {
  Findings findings;
  for (const auto& hypervisor : site.hypervisors) {
    check_names(plan, site.name(), hypervisor, findings);
    check_memory(plan, site.name(), hypervisor, findings);
  }
  // A clone's addresses are its snapshot's, and it takes a free port in place of one that is taken.
  if (plan.cluster && !plan.is_a_clone) check_for_the_file(plan, site.hypervisors, findings);
  if (findings.problems.empty()) return findings.warnings;
  const Error error("the host is not ready for this cluster:\n  " +
                    join({findings.problems.begin(), findings.problems.end()}, "\n  "));
  const auto& lacks = findings.passing_lacks_of_memory;
  if (lacks.size() == findings.problems.size()) throw ShortOfMemory(error, lacks.front().first, lacks.front().second);
  throw Error(error);
}

void check_disks(const Hypervisors& hypervisors, const Plan& plan, const std::map<std::string, DiskImage>& images,
                 Bytes payload_size) {
  for (const auto& upload : plan.all<step::UploadBase>()) {
    const DiskImage& image = images.at(plan.cluster->node(upload.node).image_name);
    if (upload.volume == base_volume(image.sha256, image.format)) continue;
    throw Error(
        fmt::format("the volume {} is missing or damaged, and the file's image is no longer the one that it held",
                    upload.volume),
        "Put the volume back, or make the nodes anew with `k8slab up --rebuild NODE`.");
  }
  for (const auto& hypervisor : hypervisors) {
    Bytes needed = 0;
    std::set<const DiskImage*> used;
    for (const auto& node : plan.fresh_nodes()) {
      if (node.host != hypervisor.host.name || node.blank) continue;
      const DiskImage& image = **used.insert(&images.at(node.image_name)).first;
      if (node.disk < image.virtual_size) {
        throw Error(fmt::format("{} has a disk of {}, but the image needs {}", node.name, format_size(node.disk),
                                format_size(image.virtual_size)),
                    "Raise `disk` in the node's group.");
      }
      needed += std::min(node.disk, written_by_a_node);
    }
    // A pool that is yet to be made cannot be asked; `up` checks again once it is there.
    if (needed == 0 || !hypervisor.pool->is_active()) continue;
    needed += payload_size;
    for (const DiskImage* image : used)
      needed += hypervisor.pool->has_whole(base_volume(image->sha256, image->format)) ? 0 : allocated_size(image->path);
    if (needed > hypervisor.pool->available()) {
      throw Error(fmt::format("the cluster needs about {} in the pool {} ({}), which has {} free", format_size(needed),
                              hypervisor.pool->name(), hypervisor.pool->folder().string(),
                              format_size(hypervisor.pool->available())),
                  "Free some space there, or name another pool in libvirt.pool.");
    }
  }
}

}  // namespace k8slab
