#pragma once

#include "cli/question.h"
#include "operations/cloning.h"

namespace k8slab {

struct FromArguments : ChangeArguments {
  /// SNAPSHOT or CLUSTER/SNAPSHOT.
  std::string from;
};

void take_from(const Command& command, FromArguments& arguments);

/// Nothing unless --from is CLUSTER/SNAPSHOT. Its file is the one named, or a cluster.yaml that is that cluster's. Its
/// name is empty without --name.
std::optional<CloneRequest> select_clone(const FromArguments& arguments);

}  // namespace k8slab
