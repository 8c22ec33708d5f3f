#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// The images in an archive from `docker save` or in OCI's layout: the IDs that each full name may have, one for each
/// architecture.
using SavedImages = std::map<std::string, Strings>;

SavedImages read_saved_images(const Path& archive);

/// The digest that each name stands for, from the table that `ctr images list` prints.
StringMap targets_in(const std::string& listing);

/// Whether a node has each name on one of its IDs. `targets` is the digest that each of its names stands for.
bool has_all(StringMap targets, const SavedImages& images);

}  // namespace k8slab
