#pragma once

#include "addons/helm.h"
#include "images/fetcher.h"

namespace k8slab {

/// Changes with every file of the chart, and of the folders that it depends on. Needs no download.
std::string chart_folder_digest(const Path& folder);

/// The chart as an archive in the cache, with the dependencies that its folder lacks. The folder is left as it is.
/// The digest is `chart_folder_digest` of the files that went into it.
Blob package_chart_folder(const Path& folder, const Helm& helm, Fetcher& fetcher);

}  // namespace k8slab
