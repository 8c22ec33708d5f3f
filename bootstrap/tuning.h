#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// All that depends on how fast the guests are, apart from their domain type and CPU. The defaults suit KVM.
struct Tuning {
  /// Multiplies every deadline, on the host and in the nodes.
  int deadline_factor = 1;
  /// Go's scheduler sleeps for microseconds at a time, and each wake-up is dear under emulation. Pods inherit this.
  std::optional<Duration> timer_slack;
  /// A thread that wakes waits for its turn, since an emulator forgets its caches at each change of process.
  bool is_batch_scheduled = false;
  /// The components get ECDSA certificates to serve with, and so make no RSA keys.
  bool has_cheap_certificates = false;
  /// A probe of the control plane is a TLS handshake, three come every second, and a pod that misses some is killed.
  bool has_few_probes = false;
  /// The API server gives etcd two seconds to answer a health check, which a starved one misses.
  std::optional<std::chrono::seconds> etcd_check_timeout;
  /// On a control plane that is short of CPU, the kubelet and containerd would leave the API server a tenth of it.
  bool favours_control_plane = false;
  /// An idle etcd wakes itself and the API server dozens of times a second.
  bool has_quiet_etcd = false;
  /// Multiplies the leases and heartbeats by which control planes tell that another has failed.
  int lease_factor = 1;
};

/// `accel` is how the slowest node runs. The file's `tuning` can overrule all but the deadlines.
Tuning choose_tuning(const Cluster& cluster, Accel accel);

/// The flags of etcd or of a component of Kubernetes, such as kube-scheduler, with those that the file asks for.
StringMap component_flags(const Cluster& cluster, const Tuning& tuning, const std::string& program);

/// Turns the time that a step may take under KVM into its deadline here.
struct Deadlines {
  int factor = 1;
  /// `--timeout`, which replaces every deadline.
  std::optional<Duration> chosen;

  Duration operator()(Duration under_kvm) const { return chosen.value_or(under_kvm * factor); }
};

int deadline_factor(Accel accel);

}  // namespace k8slab
