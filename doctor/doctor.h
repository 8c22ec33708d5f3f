#pragma once

#include "cluster/cluster.h"

namespace k8slab {

struct Finding {
  enum class Level { ok, warning, problem };

  std::string check;
  Level level = Level::ok;
  std::string detail;
  /// The command that mends it.
  std::string fix;
};

bool is_fit(const std::vector<Finding>& findings);

/// Checks that the hypervisor could run the cluster, as far as can be told from this machine. Changes nothing.
std::vector<Finding> examine_host(const Host& host, const Cluster& cluster);

}  // namespace k8slab
