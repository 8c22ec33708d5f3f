#include "snapshots/volume_checks.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "virt/saved_memory.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// A layer does not pass through this machine, so only its length and its start, where its tables begin, are noted.
Snapshot::Seal seal_of_layer(const Pool& pool, const std::string& layer) {
  return {pool.length(layer), sha256(pool.read(layer, 0, 256 * KiB))};
}

bool is_as_saved(const Snapshot& snapshot, const Pool& pool, const std::string& volume) {
  const auto seal = snapshot.seals.find(volume);
  const bool is_sealed = seal != snapshot.seals.end();
  if (is_layer(volume)) return is_sealed && seal->second == seal_of_layer(pool, volume);
  if (is_sealed && pool.length(volume) != seal->second.length) return false;
  if (volume.ends_with(memory_volume_of(""))) return is_saved_memory(pool, volume);
  return (is_sealed && !seal->second.sha256.empty()) || !is_disk(volume) || is_intact(pool, volume);
}

}  // namespace

void seal_volumes(const SnapshotStore& store, Snapshot& snapshot, const Pool& pool, const std::string& domain) {
  // libvirt writes the memory without telling the pool.
  pool.refresh();
  const std::string memory = store.memory_volume(snapshot.name, domain);
  snapshot.seals[memory] = {pool.length(memory)};
  for (const auto& disk : snapshot.machines.at(domain).disks) {
    const std::string copy = store.volume(snapshot.name, disk);
    snapshot.seals[copy] = {pool.length(copy), pool.digest(copy)};
    // Each host bakes for itself, so the length of a baked volume differs between them.
    for (const auto& volume : backing_chain(pool, copy)) {
      if (is_layer(volume)) snapshot.seals[volume] = seal_of_layer(pool, volume);
      if (is_base_volume(volume)) snapshot.seals[volume] = {pool.length(volume)};
    }
  }
}

void check_saved_volumes(const SnapshotStore& store, const Snapshot& snapshot, const Pool& pool,
                         const Strings& domains) {
  const std::string& name = snapshot.name;
  std::set<std::string> checked;
  const auto check = [&](const std::string& volume) {
    if (!checked.insert(volume).second) return;
    const std::string advice =
        is_base_volume(volume) ? "Nothing was changed. `k8slab up` uploads it again." : advice_to_delete(snapshot);
    if (!pool.has_whole(volume))
      throw Damaged(fmt::format("the snapshot {} has lost its volume {}", name, volume), advice);
    if (!is_as_saved(snapshot, pool, volume))
      throw Damaged(fmt::format("the snapshot {} needs the volume {}, which is damaged", name, volume), advice);
  };
  for (const auto& domain : domains) {
    check(store.memory_volume(name, domain));
    for (const auto& disk : snapshot.machines.at(domain).disks) {
      check(store.volume(name, disk));
      for (const auto& volume : backing_chain(pool, store.volume(name, disk))) check(volume);
    }
  }
}

void check_saved_digest(const Snapshot& snapshot, const std::string& copy, const std::string& found) {
  if (!snapshot.seals.contains(copy) || snapshot.seals.at(copy).sha256 == found) return;
  throw Damaged(fmt::format("the snapshot {} is damaged: {} does not have its checksum", snapshot.name, copy),
                advice_to_delete(snapshot));
}

}  // namespace k8slab
