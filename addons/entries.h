#pragma once

#include "cluster/cluster.h"
#include "core/yaml_parser.h"

namespace k8slab {

/// What addons.yaml says of an add-on of the catalogue.
const YamlNode& entry_of(const Addon& addon);

/// The release of it that suits the cluster.
Source upstream_of(const Addon& addon, const Cluster& cluster);

}  // namespace k8slab
