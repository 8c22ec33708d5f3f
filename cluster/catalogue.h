#pragma once

#include "cluster/cluster.h"
#include "core/yaml_parser.h"

namespace k8slab {

/// catalogue.yaml, parsed.
const YamlNode& catalogue();

Strings keys_of(const YamlNode& map);

/// Where to get a program of the catalogue, in the release that the cluster uses.
Source program_source(const Cluster& cluster, const std::string& program);

/// The name of a group's own kubelet: among a cluster's `versions` with its minor, and as a file with its release.
std::string kubelet_name(const std::string& release);
Source kubelet_source(Version version);

}  // namespace k8slab
