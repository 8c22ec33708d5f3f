#pragma once

#include "cluster/cluster.h"
#include "core/yaml_parser.h"

namespace k8slab {

/// catalogue.yaml, parsed.
const YamlNode& catalogue();

Strings keys_of(const YamlNode& map);
Strings texts_in(const YamlNode& list);

/// Where to get a program of the catalogue, in the release that the cluster uses.
Source program_source(const Cluster& cluster, const std::string& program);

/// Nodes do without it if it cannot be had.
bool is_optional_program(const Cluster& cluster, const std::string& program);

/// The programs of the catalogue that make up the cluster's runtime.
Strings downloads_of_runtime(const Cluster& cluster);
/// Whether it has a release for each minor of Kubernetes.
bool runtime_follows_kubernetes(const Cluster& cluster);
std::string runtime_socket(const Cluster& cluster);

/// The name of a group's own kubelet: among a cluster's `versions` with its minor, and as a file with its release.
std::string kubelet_name(const std::string& release);
Source kubelet_source(Version version);

}  // namespace k8slab
