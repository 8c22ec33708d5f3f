#pragma once

#include "images/fetcher.h"

namespace k8slab {

/// The pinned release of one of the catalogue's `hostPrograms`, ready to run on this machine.
Path host_program(const std::string& name, const Cluster& cluster, Fetcher& fetcher);

}  // namespace k8slab
