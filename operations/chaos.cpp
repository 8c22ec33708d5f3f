#include "operations/chaos.h"

#include <algorithm>

#include "core/tasks.h"
#include "lifecycle/faults.h"
#include "lifecycle/power.h"

namespace k8slab {
namespace {

/// Those that are named, and the rest.
std::pair<std::vector<Member>, std::vector<Member>> divide(const Lab& lab, const Strings& names) {
  std::set<const Member*> named;
  for (const auto& name : names) named.insert(&lab.member(lower(name)));
  std::pair<std::vector<Member>, std::vector<Member>> sides;
  for (const auto& member : lab.members) (named.contains(&member) ? sides.first : sides.second).push_back(member);
  return sides;
}

void partition(const std::vector<Member>& named, const std::vector<Member>& rest) {
  if (rest.empty()) throw UsageError("that is every node, so there is no other side", "Name the nodes of one side.");
  for (const auto& member : named) partition_node(member, rest);
  for (const auto& member : rest) {
    if (member.power != Power::off) partition_node(member, named);
  }
}

Strings names_of(const std::vector<Member>& members) {
  Strings names;
  for (const auto& member : members) names.push_back(member.node.name);
  return names;
}

bool is_partitioned(const Member& member) {
  return std::ranges::count(faults_of(member.owner, member.power), "partition") > 0;
}

}  // namespace

Strings cause_fault(const Target& target, const Fault& fault, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  const Lab lab(target);
  const auto [named, rest] = divide(lab, fault.nodes);
  for (const auto& member : named) {
    if (member.power == Power::off)
      throw Error(member.node.name + " is stopped", "`k8slab fault heal` or `k8slab start` starts it.");
  }
  if (fault.kind == "partition") partition(named, rest);
  for (const auto& member : named) {
    if (fault.kind == "kill") kill_node(member);
    if (fault.kind == "pause") pause_node(member);
    if (fault.kind == "reboot") reboot_node(member);
    if (fault.kind == "unplug") unplug_node(member);
    if (fault.disk_rate) throttle_disks(member, *fault.disk_rate);
    if (fault.network_rate) throttle_network(member, *fault.network_rate);
  }
  return names_of(named);
}

Strings heal_faults(const Target& target, const Strings& nodes, Reporter& reporter) {
  const FileLock lock = ClusterFolder(target.name).lock(reporter);
  Lab lab(target);
  auto [members, rest] = divide(lab, nodes);
  if (nodes.empty()) members.swap(rest);
  // Both sides of a partition drop frames.
  if (std::ranges::any_of(members, is_partitioned))
    std::ranges::copy_if(rest, std::back_inserter(members), is_partitioned);
  std::erase_if(members, [](const Member& member) { return faults_of(member.owner, member.power).empty(); });
  if (!members.empty()) start_surroundings(lab);
  for_each_parallel(members, heal, 8);
  return names_of(members);
}

}  // namespace k8slab
