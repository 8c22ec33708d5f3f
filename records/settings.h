#pragma once

#include "virt/connection.h"
#include "virt/mark.h"

namespace k8slab {

// The settings in a mark, as the cluster file gives them. They never come from rendered text, so that a newer k8slab
// sees no change where the file has none. A plan names them, and their groups say what a change of each takes.

/// Fixed when the cluster is made, or when the node is.
StringMap cluster_settings(const Cluster& cluster, const std::string& pool);
StringMap identity_settings(const Node& node);
StringMap first_boot_settings(const Cluster& cluster, const Node& node);
/// Fixed at the first boot too, unless the distro can upgrade it.
StringMap image_settings(const Node& node);

/// Taken through the distro's API. Empty where it has no machine configuration.
StringMap machine_config_settings(const Cluster& cluster, const Node& node);

/// Changed by a restart.
StringMap hardware_settings(const Cluster& cluster, const Node& node, Accel accel);

/// Those of them that decide whether the node boots at all.
StringMap boot_settings(const Node& node);

/// Changed at once.
StringMap disk_name_settings(const Disks& disks);

/// Changed only by an upgrade.
StringMap release_settings(const Cluster& cluster, const Node& node);
/// A new node's mark lacks these, until it has been given the builds. The second stands while they are replaced.
StringMap build_settings(const Cluster& cluster);
StringMap unsettled_build_settings();

/// Fixed when the network is made.
StringMap network_settings(const Network& network);

/// What changes for a node that was saved under KVM, and comes back where there is none.
StringMap emulation_settings();

/// A line for each of these settings that the mark has otherwise.
Strings differences(const Mark& mark, const StringMap& wanted);

/// Puts back what only a step on the running guest may record anew.
void keep_what_the_guest_has(const Cluster& cluster, const Node& node, const Mark& present, Mark& mark);

/// Notes what a new definition leaves to be done or proved on the guest. `present` is nothing for a new node.
void note_what_is_due(const Node& node, const std::optional<Mark>& present, Mark& mark);

Mark node_mark(const Cluster& cluster, const Node& node, Accel accel, const std::string& pool, const std::string& id);

/// A network's mark also lists the cluster's volumes, so that they are found when their domain is gone.
Mark network_mark(const Cluster& cluster, const Network& network, const std::string& pool, const std::string& id);

/// On the mark of an entry of the cache: when it was last resumed. It is empty until then.
StringMap last_use_settings(const std::string& time);
std::string last_use_of(const Mark& mark);

}  // namespace k8slab
