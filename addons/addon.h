#pragma once

#include "addons/manifest.h"
#include "images/fetcher.h"

namespace k8slab {

/// An add-on or a CNI, downloaded and fitted to the cluster.
struct PreparedAddon {
  Objects objects;
  /// Those that are in the cache, to be loaded onto the nodes.
  Strings images;
  /// The objects only install the real thing, and are removed when they have.
  bool is_installer = false;
};

/// False for a CNI that k8slab or Talos sets up in another way, and for none.
bool is_installed_by_manifest(const Addon& cni, Distro distro);

/// Changes whenever the add-on must be applied again. Needs no download.
std::string addon_signature(const Addon& addon, const Cluster& cluster);

PreparedAddon prepare_addon(const Addon& addon, const Cluster& cluster, Fetcher& fetcher);

}  // namespace k8slab
