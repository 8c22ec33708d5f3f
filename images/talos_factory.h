#pragma once

#include "cluster/cluster.h"
#include "core/http.h"
#include "core/progress.h"

namespace k8slab {

/// Tells the Image Factory of the source's schematic, and gives the request the patience that a first build needs.
void prepare_factory_download(const Source& source, const StringMap& mirrors, HttpRequest& request, Reporter& reporter);

}  // namespace k8slab
