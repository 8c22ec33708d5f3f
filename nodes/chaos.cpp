#include "nodes/chaos.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "nodes/clocks.h"
#include "nodes/faults.h"
#include "nodes/power.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Those that are named, and the rest.
std::pair<Instances, Instances> divide(const ExistingCluster& cluster, const Strings& names) {
  std::set<const Instance*> named;
  for (const auto& name : names) named.insert(&cluster.instance(name));
  std::pair<Instances, Instances> sides;
  for (const auto& instance : cluster.instances) {
    Instances& side = named.contains(&instance) ? sides.first : sides.second;
    side.push_back(instance);
  }
  return sides;
}

void partition(const Instances& named, const Instances& rest) {
  if (rest.empty()) throw UsageError("that is every node, so there is no other side", "Name the nodes of one side.");
  for (const auto& instance : named) partition_node(instance, rest);
  for (const auto& instance : rest) {
    if (instance.power != Power::off) partition_node(instance, named);
  }
}

Strings volumes_meant(const Instance& instance, const Fault& fault) {
  const NodeRecord record = instance.record();
  const std::string typed = replace_all(lower(fault.disk), "/dev/", "");
  if (fault.kind == "io-errors" && (typed == "root" || typed == "vda")) return {root_volume(instance.domain)};
  Strings volumes;
  Strings names;
  for (std::size_t place = 0; place < record.disks.size(); ++place) {
    const ExtraDisk& disk = record.disks[place];
    if (disk.bus == "nvme") continue;
    const std::string device = device_name(record.disks, place);
    names.push_back(disk.name.empty() ? device : disk.name);
    if (typed.empty() || typed == disk.name || typed == device || typed == lower(disk.serial()))
      volumes.push_back(extra_volume(instance.domain, disk.slot));
  }
  for (const auto& disk : record.shared_disks) {
    names.push_back(disk.name);
    if (typed.empty() || typed == disk.name) volumes.push_back(shared_disk_volume(instance.mark.cluster, disk.name));
  }
  if (!volumes.empty()) return volumes;
  if (names.empty())
    throw Error(instance.guest.name + " has no extra disk on virtio or SCSI",
                "Give its group `disks`, and run `k8slab up`.");
  throw UsageError(
      fmt::format("--disk: {} has no extra disk {}; it has {}", instance.guest.name, fault.disk, join(names, ", ")));
}

Strings names_of(const Instances& instances) {
  Strings names;
  for (const auto& instance : instances) names.push_back(instance.guest.name);
  return names;
}

bool is_partitioned(const Instance& instance) {
  return std::ranges::count(faults_of(instance.mark, instance.power), "partition") > 0;
}

}  // namespace

Strings cause_fault(const Target& target, const Fault& fault, Reporter& reporter) {
  const ExistingCluster cluster(target, reporter);
  const auto [named, rest] = divide(cluster, fault.nodes);
  std::map<std::string, Strings> disks;
  for (const auto& instance : named) {
    if (instance.power == Power::off)
      throw Error(instance.guest.name + " is stopped", "`k8slab fault heal` or `k8slab start` starts it.");
    if (fault.kind == "eject" || fault.kind == "io-errors") disks[instance.domain] = volumes_meant(instance, fault);
  }
  if (fault.kind == "partition") partition(named, rest);
  for (const auto& instance : named) {
    if (fault.kind == "kill") kill_node(instance);
    if (fault.kind == "pause") pause_node(instance);
    if (fault.kind == "reboot") reboot_node(instance);
    if (fault.kind == "unplug") unplug_node(instance);
    if (fault.kind == "eject")
      eject_disks(instance, disks.at(instance.domain), cluster.deadlines({})(std::chrono::seconds(15)));
    if (fault.kind == "io-errors") break_disks(instance, disks.at(instance.domain));
    if (fault.disk_rate) throttle_disks(instance, *fault.disk_rate);
    if (fault.network_rate) throttle_network(instance, *fault.network_rate);
  }
  return names_of(named);
}

Strings heal_faults(const Target& target, const Strings& nodes, Reporter& reporter) {
  ExistingCluster cluster(target, reporter);
  auto [instances, rest] = divide(cluster, nodes);
  if (nodes.empty()) instances.swap(rest);
  // Both sides of a partition drop frames.
  if (std::ranges::any_of(instances, is_partitioned))
    std::ranges::copy_if(rest, std::back_inserter(instances), is_partitioned);
  std::erase_if(instances, [](const Instance& instance) { return faults_of(instance.mark, instance.power).empty(); });
  if (!instances.empty()) start_pools_and_networks(cluster);
  const auto revive = [&](const Instance& instance) {
    if (instance.has_lost_its_disk())
      throw Error(instance.guest.name + " cannot start", advice_to_start(cluster, instance));
    heal(instance);
    start_node(instance);
  };
  for_each_parallel(instances, revive, 8);
  Instances resumed = instances;
  std::erase_if(resumed, [](const Instance& instance) { return instance.power != Power::paused; });
  wake_those_that_answer(cluster, resumed, std::chrono::seconds(30), reporter);
  return names_of(instances);
}

}  // namespace k8slab
