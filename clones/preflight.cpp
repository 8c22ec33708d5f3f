#include "clones/preflight.h"

#include <fmt/format.h>

#include "virt/filters.h"

namespace k8slab {
namespace {

void refuse_if_taken(bool is_taken, const std::string& what) {
  if (is_taken) throw Error(what + " exists already", "Nothing was changed. Give the clone another name with --name.");
}

void check_names_of(const Blueprint& blueprint, const Hypervisor& hypervisor, const ClusterFolder& folder) {
  refuse_if_taken(!hypervisor.marks_of(folder.cluster()).empty(), "a cluster named " + folder.cluster());
  // Its keys are in the folder that the clone would get.
  for (const auto& host : folder.record().value_or(ClusterFolder::Record()).hosts) {
    refuse_if_taken(host.uri != hypervisor.host.uri && !Hypervisor(host).marks_of(folder.cluster()).empty(),
                    fmt::format("on {}, a cluster named {}", host.uri, folder.cluster()));
  }
  for (const auto& network : blueprint.networks)
    refuse_if_taken(hypervisor.network(network.name) != nullptr, "the network " + network.name);
  for (const auto& [name, xml] : blueprint.filters)
    refuse_if_taken(has_filter(hypervisor.connection, name), "the filter " + name);
  for (const auto& machine : blueprint.machines) {
    const std::string domain = machine.mark.fact("domain");
    refuse_if_taken(hypervisor.domain(domain) != nullptr, "the domain " + domain);
    for (const auto& volume : machine.mark.volumes)
      refuse_if_taken(hypervisor.pool->has(volume), "the volume " + volume);
  }
}

}  // namespace

void check_room_for(const Blueprint& blueprint, const Hypervisor& hypervisor, const ClusterFolder& folder) {
  check_names_of(blueprint, hypervisor, folder);
  Bytes memory = 0;
  for (const auto& machine : blueprint.machines) memory += parse_size(machine.mark.fact("memory")).value_or(0);
  if (const Bytes available = hypervisor.connection.available_memory(); memory > available) {
    throw Error(fmt::format("the clone needs {} of memory, and {} has {} available", format_size(memory),
                            hypervisor.host.uri, format_size(available)),
                "Nothing was changed. Stop other guests; `k8slab list` shows the clusters.");
  }
  // For the guests' first writes.
  const Bytes space = blueprint.machines.size() * 64 * MiB;
  if (const Pool& pool = *hypervisor.pool; space > pool.available()) {
    throw Error(fmt::format("the clone needs about {} in the pool {}, which has {} free", format_size(space),
                            pool.name(), format_size(pool.available())),
                "Nothing was changed. Free some space there, as with `k8slab images prune`.");
  }
}

}  // namespace k8slab
