#pragma once

#include "bootstrap/bootstrapper.h"
#include "state/hypervisor.h"

namespace k8slab {

/// Makes node images: overlays on the base volume with the payload already installed, shared by every cluster.
struct Bakery {
  const Cluster& cluster;
  const Bootstrapper& bootstrapper;
  Deadlines deadline;
  Reporter& reporter;

  /// The baked volume for the hypervisor's fresh Kubernetes nodes, made now if the pool lacks it. Nothing if there is
  /// nothing to bake, or baking fails: the nodes can then install the payload themselves.
  std::optional<Pool::Backing> obtain(const Hypervisor& hypervisor, const Nodes& fresh, const Pool::Backing& base,
                                      const Path& payload) const;

 private:
  void bake(const Hypervisor& hypervisor, const Node& node, const std::string& volume) const;
};

}  // namespace k8slab
