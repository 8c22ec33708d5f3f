#include "lifecycle/shared_volumes.h"

#include "core/tasks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

std::string lock_name(const Site& site, const Pool& pool) {
  return "shared volumes " + site.connection.uri().host + " " + pool.name();
}

}  // namespace

HostLock lock_shared_volumes(const Site& site, const Pool& pool, Reporter& reporter) {
  return HostLock(lock_name(site, pool),
                  [&] { reporter.note("waiting for another k8slab to finish with the node images"); });
}

Strings remove_unfinished_volumes(const Site& site, const Pool& pool, bool dry_run) {
  const HostLock lock(lock_name(site, pool), std::try_to_lock);
  Strings names = lock.is_held() ? pool.unfinished() : Strings();
  // A running baker may be another workstation's, which the lock knows nothing of.
  std::erase_if(names, [&](const std::string& name) { return !is_shared_volume(name) || is_being_baked(site, name); });
  if (dry_run) return names;
  for (const auto& name : names) {
    undefine_domain(site.connection, name);
    pool.remove(name);
  }
  return names;
}

bool is_being_baked(const Site& site, const std::string& volume) {
  // libvirt takes a moment to stop the baker of a run that was killed.
  for (const auto start = Clock::now(); power_of(site.connection, volume) != Power::off; sleep_for(Duration(100))) {
    if (since(start) > std::chrono::seconds(15)) return true;
  }
  return false;
}

}  // namespace k8slab
