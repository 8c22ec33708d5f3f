#pragma once

#include "core/progress.h"
#include "state/hypervisor.h"

// An entry of the cache is a snapshot that is held as an imported one is, under a name that no cluster can have.

namespace k8slab {

inline constexpr const char* entry_snapshot = "ready";

struct CacheEntry {
  std::string name;
  std::string pool;
  /// The cluster that it was saved from, its release and the time. All are empty if it is unfinished or damaged.
  std::string cluster;
  std::string kubernetes;
  std::string saved;
  std::string used;
  Bytes bytes = 0;
};

/// That of this home's entry for the key.
std::string entry_name(const std::string& key);
bool has_own_entries(const Hypervisor& hypervisor);

/// Held by whoever builds or removes the entry.
std::string entry_lock(const std::string& name);

/// Those of every home, the one that was used longest ago first.
std::vector<CacheEntry> list_entries(const Host& host);

/// Passes over those that are being built. Returns those that it has removed, or would.
std::vector<CacheEntry> remove_entries(const Host& host, const std::function<bool(const CacheEntry&)>& is_doomed,
                                       bool dry_run = false);

/// The most that the entries of a pool may take, and also those of a folder.
Bytes cache_limit();

/// Puts off the day on which it is the oldest.
void note_use(const Hypervisor& hypervisor, const std::string& name);

}  // namespace k8slab
