#pragma once

#include <set>

#include "images/fetcher.h"

namespace k8slab {

/// The images that Talos itself asks for on one node.
struct TalosImages {
  Strings services;
  Strings static_pods;
  /// These run on every node, and only a control plane's configuration names them.
  Strings shared_pods;
};

/// `config` is the main document of the node's machine configuration.
TalosImages talos_images(const Json& config, Version talos);

/// Fetches the images, and returns an ISO on which Talos looks for any image before it asks a registry.
Path build_image_cache(const std::set<std::string>& references, Fetcher& fetcher);

}  // namespace k8slab
