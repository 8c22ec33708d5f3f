#include "lifecycle/lifetime.h"

namespace k8slab {

Lifetime Lifetime::of(const Sites& sites, const std::string& cluster) {
  const auto marks = marks_of(sites, cluster);
  const auto agreed = [&](const char* name) {
    std::set<std::string> values;
    for (const auto& mark : marks) values.insert(mark.fact(name));
    return values.empty() || values.contains("") ? "" : *values.rbegin();
  };
  return {agreed("expires"), agreed("runner")};
}

Owner Lifetime::written_into(Owner mark) const {
  for (const auto& [name, value] : StringMap{{"expires", expires}, {"runner", runner}}) {
    mark.facts[name] = value;
    if (value.empty()) mark.facts.erase(name);
  }
  return mark;
}

void Lifetime::apply(const Sites& sites, const std::string& cluster) const {
  const auto differs = [&](const auto& owner) { return belongs_to(owner, cluster) && written_into(*owner) != *owner; };
  for (const auto& site : sites) {
    for (const auto& info : site.networks) {
      if (differs(info.owner)) set_network_owner(site.connection, info.name, written_into(*info.owner));
    }
    for (const auto& info : site.domains) {
      if (differs(info.owner)) set_domain_owner(site.connection, info.name, written_into(*info.owner));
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
