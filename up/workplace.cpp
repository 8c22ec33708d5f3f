#include "up/workplace.h"

#include <algorithm>

namespace k8slab {

Instance Workplace::instance(const std::string& guest) const {
  for (const auto& it : instances({guest})) {
    if (const auto info = describe_domain(it.connection(), it.domain); info && info->mark)
      return {it.guest, it.domain, it.hypervisor, info->power, *info->mark};
  }
  throw Error("the domain of " + guest + " was removed meanwhile", "Run the command again to carry on.");
}

Instances Workplace::instances(const Strings& guests) const {
  Instances found = instances_of(site.hypervisors, site.name());
  std::erase_if(found, [&](const Instance& it) { return std::ranges::count(guests, it.guest.name) == 0; });
  return found;
}

}  // namespace k8slab
