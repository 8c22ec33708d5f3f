#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// How much of a cluster must be Ready. Each includes those before it.
enum class Extent {
  /// The API answers.
  api,
  /// Each node is Ready by a status from its present boot, and its kubelet answers the API. Each container that the API
  /// calls running does run there, and those that a reboot ended have been started again.
  nodes,
  /// kube-proxy and DNS are available, and the API takes pods.
  system,
  /// So are the workloads of the add-ons.
  everything,
};

struct ReadyWait {
  Extent extent = Extent::everything;
  /// Empty for all that are in Kubernetes.
  Strings nodes;
  /// Somebody else may yet start a node that is off, or reset one that is stuck.
  bool expects_help = false;
  /// By domain, what `ready_boots` gave as its memory was saved. That memory has just been resumed, so the kubelet,
  /// which is the slowest to answer, would only say the same again.
  StringMap resumed_boots;
};

/// Whether Ready depends on the object at this API path, if it is an add-on's.
bool is_workload(const std::string& path);

/// By add-on: a workload that it had when it was applied, and that is gone.
StringMap lost_workloads(const KubeClient& api, const Journal& journal);

/// By domain, the present boot of each node whose kubelet has answered. Empty unless all the nodes are Ready just now.
StringMap ready_boots(const ExistingCluster& cluster, Reporter& reporter);

/// The one meaning of Ready, for every command. It warns of a node whose kernel has panicked. It changes nothing, but
/// that it boots a node again after a spurious panic, unless it expects help.
void await_ready(const ExistingCluster& cluster, const ReadyWait& wait, Deadlines deadline, Reporter& reporter);

}  // namespace k8slab
