#pragma once

#include "addons/helm.h"
#include "images/fetcher.h"

namespace k8slab {

/// An add-on or a CNI, downloaded and fitted to the cluster.
struct PreparedAddon {
  /// Those of a chart only foretell what Helm will make.
  Objects objects;
  Origins origins;
  /// Those that are in the cache, to be loaded onto the nodes.
  Strings images;
  /// Those that the user pushes to the cluster's own registry.
  Strings pushed_images;
  std::optional<ChartWithValues> chart;
  /// As `addon_signature` gives it for the files that were read, which may have been edited since the plan was made.
  std::string signature;
};

/// False for a CNI that k8slab or Talos sets up in another way, and for none.
bool is_installed_by_manifest(const Addon& cni, Distro distro);

/// Changes whenever the add-on must be applied again. Needs no download.
std::string addon_signature(const Addon& addon, const Cluster& cluster);

/// Throws for whatever is wrong with the add-on's own files and can be told without a download.
void check_addon_files(const Addon& addon, const Cluster& cluster);

Helm fetch_helm(const Cluster& cluster, Fetcher& fetcher);

/// As far as its objects. No image is fetched.
PreparedAddon render_addon(const Addon& addon, const Cluster& cluster, Fetcher& fetcher);

PreparedAddon prepare_addon(const Addon& addon, const Cluster& cluster, Fetcher& fetcher);

}  // namespace k8slab
