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

  std::string str() const { return cluster + "/" + snapshot; }
};
using Start = std::variant<AsItIs, OwnSnapshot, CloneOf>;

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
};

}  // namespace k8slab
