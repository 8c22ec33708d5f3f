#include "state/lifetime.h"

namespace k8slab {

Lifetime Lifetime::of(const Hypervisors& hypervisors, const std::string& cluster) {
  const auto marks = marks_of(hypervisors, cluster);
  const auto agreed = [&](const char* name) {
    std::set<std::string> values;
    for (const auto& mark : marks) values.insert(mark.fact(name));
    return values.empty() || values.contains("") ? "" : *values.rbegin();
  };
  return {agreed("expires"), agreed("runner")};
}

Lifetime Lifetime::renewed(std::optional<Duration> ttl, const Hypervisors& hypervisors, const std::string& cluster) {
  const bool is_in_a_run = !HostLock(runner_lock(cluster), std::try_to_lock).is_held();
  return starting_now(ttl, is_in_a_run ? of(hypervisors, cluster).runner : "");
}

Lifetime Lifetime::starting_now(std::optional<Duration> ttl, std::string runner) {
  return {ttl ? format_time(std::time(nullptr) + ttl->count() / 1000) : "", std::move(runner)};
}

Mark Lifetime::written_into(Mark mark) const {
  for (const auto& [name, value] : StringMap{{"expires", expires}, {"runner", runner}}) {
    mark.facts[name] = value;
    if (value.empty()) mark.facts.erase(name);
  }
  return mark;
}

void Lifetime::apply(const Hypervisors& hypervisors, const std::string& cluster) const {
  const auto differs = [&](const auto& mark) { return belongs_to(mark, cluster) && written_into(*mark) != *mark; };
  for (const auto& hypervisor : hypervisors) {
    for (const auto& info : hypervisor.networks) {
      if (differs(info.mark)) set_network_mark(hypervisor.connection, info.name, written_into(*info.mark));
    }
    for (const auto& info : hypervisor.domains) {
      if (differs(info.mark)) set_domain_mark(hypervisor.connection, info.name, written_into(*info.mark));
    }
  }
}

bool Lifetime::has_expired() const {
  return !expires.empty() && expires <= format_time(std::time(nullptr));
}

std::string runner_lock(const std::string& cluster) {
  return "run " + cluster;
}

}  // namespace k8slab
