#pragma once

#include <variant>

#include "cluster/cluster.h"
#include "virt/mark.h"

namespace k8slab {

// What a cluster starts from.
struct AsItIs {};
struct OwnSnapshot {
  std::string snapshot;
};
struct CloneOf {
  std::string cluster;
  std::string snapshot;
  /// What the user knows it by, if that is not CLUSTER/SNAPSHOT.
  std::string title;

  std::string str() const { return title.empty() ? cluster + "/" + snapshot : title; }
};
/// The whole cluster that an entry of the cache has saved. Nothing of it exists yet.
struct Cached {
  std::string entry;
  std::string snapshot;
};
using Start = std::variant<AsItIs, OwnSnapshot, CloneOf, Cached>;

/// Whether the cluster is to be a whole one, or a clone, from the cache.
inline bool is_from_cache(const Start& start) {
  const auto* clone = std::get_if<CloneOf>(&start);
  return clone != nullptr ? clone->title == cache_title : std::holds_alternative<Cached>(start);
}

/// A manifest or a playbook, as its file is now.
struct Work {
  /// Its name in the journal and in a plan.
  std::string key;
  /// Changes whenever it must be done again.
  std::string signature;
};
struct ManifestWork : Work {
  Addon addon;
  bool is_cni = false;
};
struct PlaybookWork : Work {
  Playbook playbook;
};

/// The cluster file, read for the cluster as it is once it has started.
struct Wanted {
  /// For a clone, this has the name that its guests believe in, and the clone's own domains and networks.
  Cluster cluster;
  std::vector<ManifestWork> manifests;
  std::vector<PlaybookWork> playbooks;
  /// Nodes that are to be made anew.
  Strings rebuild;
};

/// A Ready cluster: all that `up`, `run`, `start` and `snapshot restore` ask for.
struct Goal {
  /// The cluster's name, and its id: that in its marks, or a new one.
  std::string name;
  std::string id;
  Start start;
  /// Without one, the cluster stays as it starts.
  std::optional<Wanted> file;
  Lifetime lifetime;
  /// It is for one job, so what the file takes from a snapshot's state is no loss.
  bool is_for_a_job = false;
  /// It is new, and is to be saved in the cache on its way.
  bool fills_cache = false;
};

}  // namespace k8slab
