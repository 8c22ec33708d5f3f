#pragma once

#include "guest/forwarder.h"
#include "state/cluster_folder.h"

// The background process that keeps a cluster's ports open. It holds a lock on ports.json in the cluster's folder, and
// ends when that file goes, so it needs neither a pid file nor a signal.

namespace k8slab {

struct KeptPort {
  /// As the file has it.
  Port wanted;
  Endpoint target;
  Strings jump;
  /// The port that it was given.
  int local = 0;
};

using KeptPorts = std::vector<KeptPort>;

/// Empty if no keeper runs.
KeptPorts kept_ports(const ClusterFolder& folder);

/// Leaves a keeper that has these ports alone, and replaces any other. With `may_move`, a port that is taken is
/// replaced by a free one.
void keep_ports(const ClusterFolder& folder, KeptPorts ports, bool may_move);

/// Returns when the ports are free.
void close_ports(const ClusterFolder& folder);

/// The name under which k8slab is the keeper. Its one argument is the file.
inline constexpr std::string_view port_keeper_name = "k8slab-ports";
void run_port_keeper(const Path& file);

}  // namespace k8slab
