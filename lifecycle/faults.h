#pragma once

#include "lifecycle/site.h"

namespace k8slab {

// Faults that the user brings about on purpose. Each is noted in the node's mark before it is caused.
// The node must not be off.

/// Those that are in force on a node.
Strings faults_of(const Owner& mark, Power power);

void kill_node(const Member& member);
void pause_node(const Member& member);
void reboot_node(const Member& member);
void unplug_node(const Member& member);

/// In bytes a second.
void throttle_disks(const Member& member, Bytes rate);
void throttle_network(const Member& member, Bytes rate);

/// Lets no frame from the others reach the node.
void partition_node(const Member& member, const std::vector<Member>& others);

/// The filters in the node's mark, without those that a partition has left there.
std::set<std::string> lasting_filters(const Member& member);

/// Undoes what was done to the node's devices, and forgets its faults. Its power stays as it is.
void mend(const Member& member);

}  // namespace k8slab
