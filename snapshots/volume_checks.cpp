#include "snapshots/volume_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/digest.h"
#include "virt/saved_memory.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// An image beneath a copy does not pass through this machine, so only its length and its start are noted. Its tables
/// begin there.
Snapshot::Seal seal_of_image(const Pool& pool, const std::string& image) {
  return {pool.length(image), sha256(pool.read(image, 0, 256 * KiB))};
}

bool is_sound(const Pool& pool, const std::string& volume) {
  if (volume.ends_with(memory_volume_of(""))) return is_saved_memory(pool, volume);
  return volume.ends_with(".raw") || is_intact(pool, volume);
}

bool is_as_saved(const Snapshot& snapshot, const Pool& pool, const std::string& volume) {
  if (!snapshot.seals.contains(volume)) return !is_layer(volume) && is_sound(pool, volume);
  const Snapshot::Seal& seal = snapshot.seals.at(volume);
  if (pool.length(volume) != seal.length) return false;
  if (seal.sha256.empty()) return is_sound(pool, volume);
  // The digest of a copy is checked as it passes.
  if (!is_layer(volume) && !is_shared_volume(volume)) return true;
  return seal == seal_of_image(pool, volume) && (snapshot.has_proven_seals || is_sound(pool, volume));
}

std::map<const Pool*, Strings> domains_by_pool(const SnapshotStore& store, const Snapshot& snapshot) {
  std::map<const Pool*, Strings> domains;
  for (const auto& domain : snapshot.domains()) domains[&store.pool_of(snapshot, domain)].push_back(domain);
  return domains;
}

/// The machines' own volumes and those that back them, each once.
std::set<std::string> volumes_needed(const SnapshotStore& store, const Snapshot& snapshot, const Pool& pool,
                                     const Strings& domains) {
  std::set<std::string> volumes;
  for (const auto& domain : domains) {
    volumes.insert(store.memory_volume(snapshot.name, domain));
    for (const auto& disk : snapshot.fixed_volumes(domain)) {
      const std::string copy = store.volume(snapshot.name, disk);
      volumes.insert(copy);
      if (is_qcow2(disk)) std::ranges::move(backing_chain(pool, copy), std::inserter(volumes, volumes.end()));
    }
  }
  return volumes;
}

}  // namespace

void seal_volumes(const SnapshotStore& store, Snapshot& snapshot, const std::string& remedy) {
  snapshot.seals.clear();
  std::set<std::string> whole_memory;
  for (const auto& [domain, machine] : snapshot.machines) {
    if (!machine.pages) whole_memory.insert(store.memory_volume(snapshot.name, domain));
  }
  const auto pools = domains_by_pool(store, snapshot);
  for (const auto& [pool, domains] : pools) {
    for (const auto& volume : volumes_needed(store, snapshot, *pool, domains)) {
      if (!is_sound(*pool, volume)) throw Damaged("the volume " + volume + " is cut short or damaged", remedy);
      if (whole_memory.contains(volume)) {
        snapshot.seals[volume] = {pool->length(volume)};
      } else if (!is_layer(volume) && !is_shared_volume(volume)) {
        snapshot.seals[volume] = {pool->length(volume), pool->digest(volume)};
      } else if (is_layer(volume) || is_base_volume(volume) || pools.size() == 1) {
        // Each host bakes for itself, so one seal cannot fit the baked volumes of several.
        snapshot.seals[volume] = seal_of_image(*pool, volume);
      }
    }
  }
  snapshot.has_proven_seals = true;
}

void check_saved_volumes(const SnapshotStore& store, const Snapshot& snapshot, const Pool& pool,
                         const Strings& domains) {
  const std::string& name = snapshot.name;
  for (const auto& volume : volumes_needed(store, snapshot, pool, domains)) {
    const std::string advice = is_base_volume(volume) ? "`k8slab up` uploads it again." : advice_to_delete(snapshot);
    if (!pool.has_whole(volume))
      throw Damaged(fmt::format("the snapshot {} has lost its volume {}", name, volume), advice);
    if (!is_as_saved(snapshot, pool, volume))
      throw Damaged(fmt::format("the snapshot {} needs the volume {}, which is damaged", name, volume), advice);
  }
}

void check_saved_digest(const Snapshot& snapshot, const std::string& copy, const std::string& found) {
  if (!snapshot.seals.contains(copy) || snapshot.seals.at(copy).sha256 == found) return;
  throw Damaged(fmt::format("the snapshot {} is damaged: {} does not have its checksum", snapshot.name, copy),
                advice_to_delete(snapshot));
}

void check_snapshot(const SnapshotStore& store, const Snapshot& snapshot) {
  for (const auto& [pool, domains] : domains_by_pool(store, snapshot)) {
    check_saved_volumes(store, snapshot, *pool, domains);
    for (const auto& domain : domains) {
      for (const auto& disk : snapshot.fixed_volumes(domain)) {
        const std::string copy = store.volume(snapshot.name, disk);
        check_saved_digest(snapshot, copy, pool->digest(copy));
      }
    }
  }
}

}  // namespace k8slab
