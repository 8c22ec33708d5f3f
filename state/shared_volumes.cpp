#include "state/shared_volumes.h"

#include "core/tasks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

std::string lock_name(const Pool& pool) {
  return "the node images in " + pool.name();
}

}  // namespace

HypervisorLock lock_shared_volumes(const Hypervisor& hypervisor, const Pool& pool, Reporter& reporter) {
  return {{&hypervisor.connection}, lock_name(pool), [&](const std::string& holder) {
            reporter.note("waiting for " + holder + " to finish with the node images");
          }};
}

Strings remove_unfinished_volumes(const Hypervisor& hypervisor, const Pool& pool, bool dry_run) {
  if (std::ranges::none_of(pool.unfinished(), is_shared_volume)) return {};
  const HypervisorLock lock({&hypervisor.connection}, lock_name(pool), std::try_to_lock);
  Strings names = lock.is_held() ? pool.unfinished() : Strings();
  // A running baker may be that of a release which does not take this lock.
  std::erase_if(names,
                [&](const std::string& name) { return !is_shared_volume(name) || is_being_baked(hypervisor, name); });
  if (dry_run) return names;
  for (const auto& name : names) {
    undefine_domain(hypervisor.connection, name);
    pool.remove(name);
  }
  return names;
}

bool is_being_baked(const Hypervisor& hypervisor, const std::string& volume) {
  // libvirt takes a moment to stop the baker of a run that was killed.
  for (const auto start = Clock::now(); power_of(hypervisor.connection, volume) != Power::off;
       sleep_for(Duration(100))) {
    if (since(start) > std::chrono::seconds(15)) return true;
  }
  return false;
}

}  // namespace k8slab
