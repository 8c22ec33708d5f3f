#pragma once

#include "state/instance.h"

namespace k8slab {

// Faults that the user brings about on purpose. Each is noted in the node's mark before it is caused.
// The node must not be off.

void kill_node(const Instance& instance);
void pause_node(const Instance& instance);
void reboot_node(const Instance& instance);
void unplug_node(const Instance& instance);

/// In bytes a second.
void throttle_disks(const Instance& instance, Bytes rate);
void throttle_network(const Instance& instance, Bytes rate);

/// These take the disks' volumes.
void eject_disks(const Instance& instance, const Strings& volumes, Duration patience);
void break_disks(const Instance& instance, const Strings& volumes);

/// Lets no frame from the others reach the node.
void partition_node(const Instance& instance, const Instances& others);

/// The filters in the node's mark, without those that a partition has left there.
std::set<std::string> lasting_filters(const Instance& instance);

/// Undoes what was done to the node's devices, and forgets its faults. Its power stays as it is.
void heal(const Instance& instance);

}  // namespace k8slab
