#include "state/lifetime.h"

#include <algorithm>

#include "core/host_lock.h"

namespace k8slab {

Lifetime lifetime_of(const Hypervisors& hypervisors, const std::string& cluster) {
  const auto marks = marks_of(hypervisors, cluster);
  if (marks.empty()) return {};
  const auto length = [](const Mark& mark) {
    const Lifetime& it = mark.lifetime;
    return std::tuple(it.is_kept, it.runner.empty(), it.expires.empty(), it.expires);
  };
  return std::ranges::max(marks, {}, length).lifetime;
}

Lifetime lifetime_from_now(std::optional<Duration> ttl, std::string runner) {
  return {ttl ? format_time(std::time(nullptr) + ttl->count() / 1000) : "", ttl, std::move(runner)};
}

Lifetime renewed(Lifetime lifetime, const std::string& cluster) {
  if (HostLock(runner_lock(cluster), std::try_to_lock).is_held()) lifetime.runner.clear();
  // Without its ttl, a mark may still say when the cluster expires.
  return lifetime.ttl ? lifetime_from_now(lifetime.ttl, lifetime.runner) : lifetime;
}

void set_lifetime(const Hypervisors& hypervisors, const std::string& cluster, const Lifetime& lifetime) {
  const auto differs = [&](const auto& mark) { return belongs_to(mark, cluster) && mark->lifetime != lifetime; };
  for (const auto& hypervisor : hypervisors) {
    for (const auto& info : hypervisor.networks) {
      if (!differs(info.mark)) continue;
      Mark mark = *info.mark;
      mark.lifetime = lifetime;
      set_network_mark(hypervisor.connection, info.name, mark);
    }
    for (const auto& info : hypervisor.domains) {
      if (differs(info.mark))
        edit_domain_mark(hypervisor.connection, info.name, [&](Mark& mark) { mark.lifetime = lifetime; });
    }
  }
}

bool has_expired(const Lifetime& lifetime) {
  return !lifetime.expires.empty() && lifetime.expires <= format_time(std::time(nullptr));
}

std::string runner_lock(const std::string& cluster) {
  return "run " + cluster;
}

}  // namespace k8slab
