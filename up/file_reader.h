#pragma once

#include "clones/origin.h"
#include "cluster/cluster_file.h"
#include "core/progress.h"
#include "plan/goal.h"
#include "state/instance.h"

namespace k8slab {

/// Reads the cluster file, and what it names, for the cluster as it will have started. It reads them again only if the
/// hypervisors have changed in a way that bears on the result.
class FileReader {
 public:
  FileReader(ClusterFile file, Reporter& reporter) : file_(std::move(file)), reporter_(reporter) {}

  /// Throws for each mistake in it. Its open subnets are provisional.
  const Cluster& provisional();

  /// Chooses its open subnets, and places each node. `own` are the nodes that the cluster has.
  Wanted read_for(Hypervisors& hypervisors, const Instances& own);

  /// A clone's guests believe that they are the original, so its file is read under the original's name.
  Wanted read_for_clone(const Origin& origin, const std::string& clone, const Host& host);
  /// With the subnets and addresses of the saved cluster, whose name it has.
  Wanted read_as_saved(const Origin& origin);

 private:
  const Wanted& read(const HostFacts& facts);

  ClusterFile file_;
  Reporter& reporter_;
  std::optional<Cluster> provisional_;
  std::optional<HostFacts> facts_;
  Wanted wanted_;
};

}  // namespace k8slab
