#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// The images in an archive from `docker save` or in OCI's layout: the IDs that each full name may have, one for each
/// architecture.
using SavedImages = std::map<std::string, Strings>;

SavedImages read_saved_images(const Path& archive);

/// Whether the output of `ctr images list` has each name on one of its IDs.
bool lists_all(const std::string& listing, const SavedImages& images);

}  // namespace k8slab
