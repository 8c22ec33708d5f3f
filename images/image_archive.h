#pragma once

#include "images/fetcher.h"

namespace k8slab {

/// Makes an archive of an image that Docker or Podman has, or else of the registry's. `scratch` may come to hold it.
Path archive_of_image(const std::string& name, const Path& scratch, Fetcher& fetcher);

}  // namespace k8slab
