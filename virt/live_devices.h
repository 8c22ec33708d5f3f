#pragma once

#include "virt/connection.h"

namespace k8slab {

// Changes to a running domain's devices. None outlasts its power.

void reset_domain(const Connection& connection, const std::string& name);
/// All but the one with the MAC `spared`, which is plugged in.
void unplug_interfaces(const Connection& connection, const std::string& name, std::optional<Mac> spared = {});

void attach_device(const Connection& connection, const std::string& name, const std::string& xml);

/// In bytes a second, for each disk, and for each interface and direction. 0 lifts a disk's limit.
void limit_disks(const Connection& connection, const std::string& name, Bytes rate);
void limit_interfaces(const Connection& connection, const std::string& name, Bytes rate);

/// The filter that `cut_off` makes for the domain's interface at this place in its list.
std::string cut_filter_name(const std::string& domain, std::size_t index);

/// Drops every frame that comes from these MACs.
void cut_off(const Connection& connection, const std::string& name, const std::vector<Mac>& senders);

/// Gives the interfaces the link, rate and filter of the domain's definition.
void heal_interfaces(const Connection& connection, const std::string& name);

}  // namespace k8slab
