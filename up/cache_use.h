#pragma once

#include "caching/slot.h"
#include "up/up.h"

namespace k8slab {

/// Turns a request for a cluster that does not exist into one that starts from the cache, or one that fills it.
class CacheUse {
 public:
  /// Connects only if the request wants the cache.
  CacheUse(const Request& request, Phases& phases, Reporter& reporter);

  /// What `next_request` would give. It changes nothing, and does not wait.
  Request foresee();
  /// May wait for another command that is building the entry. A request that fills the cache refers to this object.
  Request next_request();
  /// After that request has failed. Returns whether another may succeed, and otherwise adds to the error's hint.
  bool recovers_from(Error& error, Reached& reached);
  /// After it has succeeded.
  void finish();

 private:
  /// Only the file of a cluster that does not exist can be read without a look at it.
  const Cluster& new_cluster();
  bool applies();
  void find_slot();
  std::string flaw_of(const Snapshot& entry) const;
  std::optional<Snapshot> usable_entry();
  std::optional<Snapshot> obtain_entry();
  Start start_from(const Snapshot& entry) const;
  Request resuming(const Snapshot& entry) const;
  Request filling();

  const Request& request_;
  Phases& phases_;
  Reporter& reporter_;
  std::optional<Cluster> new_cluster_;
  Hypervisors hypervisors_;
  std::optional<CacheSlot> slot_;
  /// What the last request started from.
  std::optional<Snapshot> entry_;
  Start start_;
  int failures_ = 0;
};

/// For a CI service's cache. Throws if the cluster cannot be cached.
std::string printable_cache_key(const ClusterFile& file, Reporter& reporter);

}  // namespace k8slab
