#include "plan/observed.h"

#include <algorithm>

#include "virt/volume_names.h"

namespace k8slab {

bool ObservedHost::has_root_disk(const std::string& domain, bool is_defined) const {
  return is_pool_stopped ? is_defined : volumes.contains(root_volume(domain));
}

const ObservedHost& Observed::host(const std::string& name) const {
  return *std::ranges::find_if(hosts, [&](const ObservedHost& it) { return it.settings.name == name; });
}

std::vector<Mark> Observed::marks() const {
  std::vector<Mark> found;
  for (const auto& it : hosts) {
    for (const auto& domain : it.domains) found.push_back(*domain.mark);
  }
  for (const auto& it : hosts) {
    for (const auto& network : it.networks) {
      if (belongs_to(network.mark, cluster)) found.push_back(*network.mark);
    }
  }
  return found;
}

bool Observed::is_a_clone() const {
  const auto found = marks();
  return !found.empty() && found.front().clone;
}

}  // namespace k8slab
