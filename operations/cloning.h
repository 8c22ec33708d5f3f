#pragma once

#include "clones/clone.h"
#include "up/up.h"

namespace k8slab {

/// What `--from CLUSTER/SNAPSHOT --name NAME` asks for.
struct CloneRequest {
  Target source;
  std::string snapshot;
  std::string name;
  /// It gives the clone its `ttl`, and whatever else `up` can change in one.
  std::optional<ClusterFile> file;
};

/// Makes the clone, in place of an earlier one of its name, and returns when it is Ready.
UpResult up_as_clone(const CloneRequest& request, const UpOptions& options, Reporter& reporter);

}  // namespace k8slab
