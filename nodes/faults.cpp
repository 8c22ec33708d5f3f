#include "nodes/faults.h"

#include <algorithm>
#include <utility>

#include "nodes/clocks.h"
#include "virt/filters.h"
#include "virt/hot_plug.h"
#include "virt/live_devices.h"

namespace k8slab {
namespace {

const std::vector<Mac>& macs_of(const Instance& instance) {
  return instance.hypervisor->domain(instance.domain)->macs;
}

/// A fault other than `kill` ends with the node's power, and so does its note.
void note_fault(const Instance& instance, const std::string& fault, const Strings& filters = {}) {
  Hypervisor& hypervisor = *instance.hypervisor;
  hypervisor.look();
  Mark mark = hypervisor.domain(instance.domain)->mark.value();
  Strings faults = faults_of(mark, instance.power);
  if (std::ranges::count(faults, fault) == 0) faults.push_back(fault);
  mark.filters.insert(filters.begin(), filters.end());
  mark.faults = fault == "kill" ? Strings{fault} : Strings();
  set_domain_mark(hypervisor.connection, instance.domain, mark);
  mark.faults = faults;
  set_domain_mark(hypervisor.connection, instance.domain, mark, Lasting::while_it_runs);
}

}  // namespace

void kill_node(const Instance& instance) {
  note_fault(instance, "kill");
  power_off_domain(instance.connection(), instance.domain);
}

void pause_node(const Instance& instance) {
  note_clock_behind(instance);
  note_fault(instance, "pause");
  pause_domain(instance.connection(), instance.domain);
}

void reboot_node(const Instance& instance) {
  reset_domain(instance.connection(), instance.domain);
}

void unplug_node(const Instance& instance) {
  note_fault(instance, "unplug");
  unplug_interfaces(instance.connection(), instance.domain);
}

void throttle_disks(const Instance& instance, Bytes rate) {
  note_fault(instance, "slow disk");
  limit_disks(instance.connection(), instance.domain, rate);
}

void throttle_network(const Instance& instance, Bytes rate) {
  note_fault(instance, "slow network");
  limit_interfaces(instance.connection(), instance.domain, rate);
}

void eject_disks(const Instance& instance, const Strings& volumes, Duration patience) {
  note_fault(instance, "eject");
  for (const auto& volume : volumes) pull_disk(instance.connection(), instance.domain, volume, patience);
}

void break_disks(const Instance& instance, const Strings& volumes) {
  note_fault(instance, "io-errors");
  for (const auto& volume : volumes) break_disk(instance.connection(), instance.domain, volume);
}

void partition_node(const Instance& instance, const Instances& others) {
  std::vector<Mac> senders;
  for (const auto& other : others) std::ranges::copy(macs_of(other), std::back_inserter(senders));
  Strings filters;
  for (std::size_t index = 0; index < macs_of(instance).size(); ++index)
    filters.push_back(cut_filter_name(instance.domain, index));
  note_fault(instance, "partition", filters);
  cut_off(instance.connection(), instance.domain, senders);
}

std::set<std::string> lasting_filters(const Instance& instance) {
  auto filters = instance.mark.filters;
  for (std::size_t index = 0; index < macs_of(instance).size(); ++index)
    filters.erase(cut_filter_name(instance.domain, index));
  return filters;
}

void heal(const Instance& instance) {
  const Connection& connection = instance.connection();
  const std::string& domain = instance.domain;
  Mark mark = instance.mark;
  const Strings faults = std::exchange(mark.faults, {});
  if (!faults.empty() && instance.power != Power::off) {
    heal_interfaces(connection, domain);
    const auto has = [&](const char* fault) { return std::ranges::count(faults, fault) > 0; };
    if (has("io-errors")) mend_disks(connection, domain);
    if (has("eject")) plug_missing_devices(connection, domain, domain_definition(connection, domain, true));
    if (has("slow disk")) limit_disks(connection, domain, 0);
  }
  for (std::size_t index = 0; mark.filters.erase(cut_filter_name(domain, index)) > 0; ++index)
    remove_filter(connection, cut_filter_name(domain, index));
  if (mark != instance.mark) set_domain_mark(connection, domain, mark);
}

}  // namespace k8slab
