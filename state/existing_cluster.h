#pragma once

#include "bootstrap/notes.h"
#include "bootstrap/talos/client.h"
#include "guest/ssh.h"
#include "state/cluster_lock.h"
#include "state/instance.h"

namespace k8slab {

/// A cluster's name, and the hypervisors to look for it on.
struct Target {
  std::string name;
  std::vector<Host> hosts;
};

/// Asked before anything is changed, with a line for each loss of data. It throws to say no.
using Confirm = std::function<void(const Strings& losses)>;

/// A cluster as it exists, found without its file.
struct ExistingCluster {
  /// Throws if libvirt has no node of it.
  explicit ExistingCluster(const Target& target);
  /// The same, for a command that changes it. Takes its lock, and throws if the folder is that of a namesake.
  ExistingCluster(const Target& target, Reporter& reporter);

  /// For a command that may have to make it. It need have no nodes, and is not locked.
  ExistingCluster(const std::string& name, Hypervisors connected);

  /// Waits until no other command is changing it.
  void lock(Reporter& reporter);

  /// Throws unless it has nodes.
  void expect_nodes() const;

  /// Reads the hypervisors again.
  void look();

  /// By its name, its domain's, or either without the cluster's prefix.
  const Instance& instance(const std::string& name) const;
  /// Needs the cluster's keys.
  KubeClient api(Duration patience) const;
  Ip api_address() const;
  /// The API is reached only through the hypervisor.
  bool is_tunnelled() const;
  const std::string& name() const { return folder.cluster(); }
  /// That of its first node, for what all have in common.
  NodeRecord record() const { return instances.front().record(); }
  const std::optional<Descent>& clone() const { return instances.front().mark.clone; }
  const DistroTraits& traits() const { return record().traits(); }
  bool has_keys() const;
  void expect_keys() const;
  /// Whether Kubernetes was ever brought up on it.
  bool is_formed() const { return folder.journal().get(notes::cluster, "formed") == true; }
  Deadlines deadlines(std::optional<Duration> chosen) const;
  ClusterFolder folder;
  Hypervisors hypervisors;
  Instances instances;

 private:
  void find_instances();

  std::optional<ClusterLock> lock_;
};

/// Whether each node is Ready, by name. Empty if the API cannot be asked.
std::map<std::string, bool> readiness_of(const ExistingCluster& cluster);

Error no_such_cluster(const Hypervisors& hypervisors, const std::string& name);

/// Throws if these marks of a cluster stand only for imported snapshots.
void refuse_imported(const std::vector<Mark>& marks);

/// What to do about a node that is off.
std::string advice_to_start(const ExistingCluster& cluster, const Instance& instance);

/// The marks of the cache's entries have such a name in place of a cluster's, which cannot have a dot.
inline constexpr std::string_view cache_prefix = "cache.";

/// The clusters that have anything on the hypervisor.
std::set<std::string> clusters_on(const Hypervisor& hypervisor);

}  // namespace k8slab
