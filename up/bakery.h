#pragma once

#include "bootstrap/bootstrapper.h"
#include "state/hypervisor.h"
#include "virt/volume_names.h"

namespace k8slab {

/// Makes node images: overlays on the base volume with the payload already installed, shared by every cluster.
struct Bakery {
  const Cluster& cluster;
  const Bootstrapper& bootstrapper;
  Deadlines deadline;
  Reporter& reporter;

  /// The baked volume for the hypervisor's fresh Kubernetes nodes of one image, made now if the pool lacks it. Nothing
  /// if there is nothing to bake, or baking fails: the nodes can then install the payload themselves.
  std::optional<Pool::Backing> obtain(const Hypervisor& hypervisor, const Nodes& fresh, const Pool::Backing& base,
                                      const Path& payload) const;

  /// Boots the image in `base` once, and writes what `kernel_of_image` wants to the file.
  void copy_kernel(const Hypervisor& hypervisor, const Node& node, const Pool::Backing& base, const Path& file) const;

 private:
  /// The seed has been written.
  void run_baker(const Hypervisor& hypervisor, const Node& node, const NodeVolumes& volumes) const;
  void bake(const Hypervisor& hypervisor, const Node& node, const std::string& volume) const;
};

}  // namespace k8slab
