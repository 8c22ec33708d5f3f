#pragma once

#include "addons/manifest.h"
#include "images/fetcher.h"

namespace k8slab {

/// Those that the objects' pods and the add-on name.
Strings images_of(const Addon& addon, Objects& objects);

/// Returns those that it got. One of the user's that the host cannot pull may be built later, and is left to the nodes.
Strings fetch_images(const Addon& addon, const Strings& images, Fetcher& fetcher);

/// By image; empty for one that is left to the nodes. It fetches only those that no lock file pins.
StringMap image_digests(const Addon& addon, const Strings& images, Fetcher& fetcher);

/// Left to the default, an image tagged latest would be pulled although the node has it.
void prefer_loaded_images(const Addon& addon, const Cluster& cluster, Objects& objects);

/// The images that their nodes will ask a registry for, even though they have them.
Strings always_pulled(Objects objects);

}  // namespace k8slab
