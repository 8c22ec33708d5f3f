#include "plan/recovery.h"

#include "virt/live_devices.h"

namespace k8slab {

Steps healing_of(const Observed& started, const std::function<bool(const DomainInfo&)>& is_kept) {
  Steps steps;
  for (const auto& host : started.hosts) {
    for (const auto& domain : host.domains) {
      const Mark& mark = *domain.mark;
      if (mark.faults.empty() && !mark.filters.contains(cut_filter_name(domain.name, 0))) continue;
      steps.emplace_back(step::Heal{guest_of(mark).name, is_kept(domain) ? faults_of(mark, domain.power) : Strings()});
    }
  }
  return steps;
}

Steps waking_of(const std::vector<const DomainInfo*>& domains, const Start& start, bool is_formed) {
  using enum step::Wake::After;
  step::Wake wake;
  if (is_formed && !std::holds_alternative<AsItIs>(start)) wake.after = restore;
  if (std::holds_alternative<CloneOf>(start)) wake.after = cloning;
  for (const DomainInfo* domain : domains) {
    const std::string name = guest_of(*domain->mark).name;
    const bool is_overdue = domain->power == Power::running && domain->mark->is_clock_behind;
    if (is_overdue && is_formed) wake.overdue.push_back(name);
    if (is_overdue || domain->power == Power::paused || wake.after == cloning) wake.nodes.push_back(name);
  }
  return wake.nodes.empty() ? Steps() : Steps{wake};
}

}  // namespace k8slab
