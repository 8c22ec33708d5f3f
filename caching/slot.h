#pragma once

#include "snapshots/snapshot.h"
#include "state/existing_cluster.h"

namespace k8slab {

inline constexpr std::size_t cache_key_digits = 32;

/// The place of one key in the cache: its entry on the hypervisor, and perhaps its file in a folder.
class CacheSlot {
 public:
  /// `folder` is empty for none.
  CacheSlot(Hypervisors& hypervisors, const std::string& key, const Path& folder, Reporter& reporter);

  const std::string& name() const { return name_; }

  /// Nothing if it is missing, unfinished or unreadable.
  std::optional<Snapshot> read();
  void note_use();

  /// Waits for whoever is building it. The next three need this.
  void lock();
  void unlock() { lock_.reset(); }
  /// With `is_file_bad`, its file goes too.
  void drop(bool is_file_bad);
  /// Does nothing without a file, and removes one that is damaged.
  void import_file();
  /// Saves the cluster, with these notes in place of its journal. It removes older entries to make room.
  void fill(ExistingCluster& cluster, const Json& notes);

  /// Unless it has one. A failure is only a warning.
  void export_file();

 private:
  const Host& host() const { return hypervisors_.front().host; }
  void make_room(Bytes needed) const;
  void keep_within_limit() const;

  Hypervisors& hypervisors_;
  std::string name_;
  Path file_;
  Reporter& reporter_;
  std::optional<HypervisorLock> lock_;
};

}  // namespace k8slab
