#pragma once

#include "cluster/cluster_file.h"
#include "virt/connection.h"
#include "virt/mark.h"

// What k8slab writes into libvirt's metadata. Facts come from the user's settings alone, never from rendered text, so
// that a newer k8slab sees no change where the file has none.

namespace k8slab {

/// Set on a control plane that has not begun to join etcd, or has left it, so that it does not count towards the
/// quorum.
inline constexpr const char* outside_etcd_fact = "outside etcd";

/// Settings that are fixed when the cluster is made, or when the node is.
StringMap cluster_facts(const Cluster& cluster, const std::string& pool);
StringMap identity_facts(const Node& node);
StringMap first_boot_facts(const Cluster& cluster, const Node& node);
/// Settings that a node takes through the distro's API. Empty where it has no machine configuration.
StringMap machine_config_facts(const Cluster& cluster, const Node& node);
/// Settings that a restart can change.
StringMap hardware_facts(const Cluster& cluster, const Node& node, const Platform& platform);
/// What only an upgrade changes.
StringMap release_facts(const Cluster& cluster);
/// The releases that a node's mark records.
Running running_in(const Mark& mark);

/// Puts back the facts that only a step on the running guest may record anew.
void keep_guests_facts(const Cluster& cluster, const Node& node, const Mark& present, Mark& mark);

Mark node_mark(const Cluster& cluster, const Node& node, const Platform& platform, const std::string& pool,
               const std::string& id);

/// A network's mark also lists the cluster's volumes, so that they are found when their domain is gone.
Mark network_mark(const Cluster& cluster, const Network& network, const std::string& pool, const std::string& id);

}  // namespace k8slab
