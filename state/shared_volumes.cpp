#include "state/shared_volumes.h"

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
  std::erase_if(names, std::not_fn(is_shared_volume));
  if (dry_run) return names;
  for (const auto& name : names) {
    // libvirt takes a moment to stop the baker of a run that was killed.
    power_off_domain(hypervisor.connection, name);
    undefine_domain(hypervisor.connection, name);
    pool.remove(name);
  }
  return names;
}

}  // namespace k8slab
