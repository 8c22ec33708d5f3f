#pragma once

#include "cluster/cluster.h"

namespace k8slab {

struct SavedImage {
  /// One for each architecture.
  Strings ids;
  /// That of its manifest. Empty in Docker's older layout, where containerd makes the manifest.
  std::string digest;
  /// containerd would keep the name as the archive has it, which the kubelet never asks for.
  bool has_short_name = false;
};

/// The images in an archive from `docker save` or in OCI's layout, by their full names.
using SavedImages = std::map<std::string, SavedImage>;

SavedImages read_saved_images(const Path& archive);

/// Copies an OCI archive, and gives each image its full name.
void write_with_full_names(const Path& archive, const Path& copy);

/// The digest that each name stands for, from the lines that a runtime's `list_images` prints.
StringMap targets_in(const std::string& listing);

/// Whether a node has each image under its name. `targets` is the digest that each of its names stands for.
bool has_all(StringMap targets, const SavedImages& images);

}  // namespace k8slab
