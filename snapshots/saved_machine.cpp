#include "snapshots/saved_machine.h"

#include <fmt/format.h>

#include "snapshots/volume_checks.h"
#include "virt/saved_memory.h"

namespace k8slab {

void SavedMachine::give_disks(const Instance& instance, Reporter& reporter) const {
  for (const auto& disk : snapshot.machines.at(domain).disks) {
    const std::string copy = store.volume(snapshot.name, disk);
    const std::string volume = instance.domain + disk.substr(domain.size());
    run_transfer(reporter, instance.guest.name, "restore " + volume, [&](const auto& progress) {
      instance.pool().copy(copy, volume, progress,
                           [&](const std::string& digest) { check_saved_digest(snapshot, copy, digest); });
    });
  }
}

bool SavedMachine::give_memory(const Instance& instance, const std::string& xml, Reporter& reporter) const {
  try {
    run_step(reporter, instance.guest.name, "restore its memory", [&] {
      restore_memory(instance.connection(), instance.domain, instance.pool(),
                     store.memory_volume(snapshot.name, domain), xml);
    });
    return true;
  } catch (const Error& error) {
    warn_of_boot(instance, error.message, reporter);
    return false;
  }
}

void warn_of_boot(const Instance& instance, const std::string& reason, Reporter& reporter) {
  reporter.warn(
      fmt::format("{} boots from the snapshot's disks, as after a loss of power: {}", instance.guest.name, reason));
}

}  // namespace k8slab
