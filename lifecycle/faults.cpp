#include "lifecycle/faults.h"

#include <algorithm>

#include "virt/filters.h"
#include "virt/live_devices.h"

namespace k8slab {
namespace {

const std::vector<Mac>& macs_of(const Member& member) {
  return member.site->domain(member.node.domain)->macs;
}

/// A fault other than `kill` ends with the node's power, and so does its note.
void note_fault(const Member& member, const std::string& fault, const Strings& filters = {}) {
  Site& site = *member.site;
  site.look();
  Owner mark = site.domain(member.node.domain)->owner.value();
  Strings faults = faults_of(mark, member.power);
  if (std::ranges::count(faults, fault) == 0) faults.push_back(fault);
  mark.filters.insert(filters.begin(), filters.end());
  mark.facts.erase("faults");
  if (fault == "kill") mark.facts["faults"] = fault;
  set_domain_owner(site.connection, member.node.domain, mark);
  mark.facts["faults"] = join(faults, ",");
  set_domain_owner(site.connection, member.node.domain, mark, Lasting::while_it_runs);
}

}  // namespace

Strings faults_of(const Owner& mark, Power power) {
  Strings faults = split(mark.fact("faults"), ',');
  // The user may have started or resumed it with virsh.
  std::erase_if(faults, [&](const std::string& fault) {
    return fault.empty() || (fault == "kill") != (power == Power::off) || (fault == "pause" && power != Power::paused);
  });
  return faults;
}

void kill_node(const Member& member) {
  note_fault(member, "kill");
  power_off_domain(member.site->connection, member.node.domain);
}

void pause_node(const Member& member) {
  note_fault(member, "pause");
  pause_domain(member.site->connection, member.node.domain);
}

void reboot_node(const Member& member) {
  reset_domain(member.site->connection, member.node.domain);
}

void unplug_node(const Member& member) {
  note_fault(member, "unplug");
  unplug_interfaces(member.site->connection, member.node.domain);
}

void throttle_disks(const Member& member, Bytes rate) {
  note_fault(member, "slow disk");
  limit_disks(member.site->connection, member.node.domain, rate);
}

void throttle_network(const Member& member, Bytes rate) {
  note_fault(member, "slow network");
  limit_interfaces(member.site->connection, member.node.domain, rate);
}

void partition_node(const Member& member, const std::vector<Member>& others) {
  std::vector<Mac> senders;
  for (const auto& other : others) std::ranges::copy(macs_of(other), std::back_inserter(senders));
  Strings filters;
  for (std::size_t index = 0; index < macs_of(member).size(); ++index)
    filters.push_back(cut_filter_name(member.node.domain, index));
  note_fault(member, "partition", filters);
  cut_off(member.site->connection, member.node.domain, senders);
}

std::set<std::string> lasting_filters(const Member& member) {
  auto filters = member.owner.filters;
  for (std::size_t index = 0; index < macs_of(member).size(); ++index)
    filters.erase(cut_filter_name(member.node.domain, index));
  return filters;
}

void mend(const Member& member) {
  const Connection& connection = member.site->connection;
  const std::string& domain = member.node.domain;
  Owner mark = member.owner;
  const bool had_faults = mark.facts.erase("faults") > 0;
  if (had_faults && member.power != Power::off) {
    mend_interfaces(connection, domain);
    if (contains(member.owner.fact("faults"), "slow disk")) limit_disks(connection, domain, 0);
  }
  for (std::size_t index = 0; mark.filters.erase(cut_filter_name(domain, index)) > 0; ++index)
    remove_filter(connection, cut_filter_name(domain, index));
  if (mark != member.owner) set_domain_owner(connection, domain, mark);
}

}  // namespace k8slab
