#pragma once

#include "cluster/cluster_file.h"
#include "cluster/field.h"

// The readers of the cluster file's sections, in the order that `resolve` calls them.

namespace k8slab {

void read_hosts(const Field& root, const ClusterFile& file, Cluster& cluster);
/// Versions, the runtime, the image and the mirrors. `locked` holds the lock file's versions.
void read_software(const Field& root, const StringMap& locked, const Running& running, Cluster& cluster);
/// `runtime` and `kubernetes.from`.
void read_node_programs(const Field& root, Cluster& cluster);
/// A group's `image` and `kubernetes`.
void read_group_software(const Field& group, const Cluster& cluster, Node& node);
void read_kubernetes(const Field& root, const Running& running, Cluster& cluster);
void read_networks(const Field& root, const HostFacts& facts, Cluster& cluster);
void read_addons(const Field& root, Cluster& cluster);
void read_nodes(const Field& root, const HostFacts& facts, Cluster& cluster);
/// `registry` and `ports`.
void read_ports(const Field& root, Cluster& cluster);
/// `logins`, `caCertificates` and `proxy`.
void read_outside(const Field& root, Cluster& cluster);
void read_ssh(const Field& ssh, Cluster& cluster);
void read_playbooks(const Field& root, Cluster& cluster);

bool is_http_url(const std::string& text);
std::string with_lower_scheme(std::string url);
std::string read_sha256(const Field& field);
Source read_factory_image(const Field& talos, Version version);
/// A URL or a path, or a map of either with `sha256`.
Source read_source(const Field& field, const std::string& location_key);
/// The same, where the map has `url` or `path`.
Source read_url_or_path(const Field& field);
/// Its name in a plan, which changes with the content of a file on this machine.
std::string name_with_content(const Source& source);
std::vector<Json> read_kubeadm_patches(const Field& field, const Cluster& cluster);
/// These refuse a patch that changes a setting which k8slab also uses elsewhere. `tree` is its content.
void check_kubeadm_patch(const Field& patch, const Json& tree, const Cluster& cluster);
void check_talos_patch(const Field& patch, const Json& tree, const Node& node, const Cluster& cluster);
Addon read_cni(const Field& field, Distro distro);
/// Nothing unless the field names a manifest, a kustomization or a chart.
std::optional<Addon> read_own_addon(const Field& field);
/// Maps, or files of them.
std::vector<Json> read_values(const Field& field);

/// One IPv4 subnet, and perhaps an IPv6 one after it; as a list or separated by a comma.
std::vector<Cidr> read_subnets(const Field& field);

/// Refuses the keys of this map that mean nothing with the distro, and says what to use instead.
void refuse_keys_of_other_distro(const Field& map, Distro distro);

}  // namespace k8slab
