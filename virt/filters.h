#pragma once

#include "virt/connection.h"

namespace k8slab {

/// The nwfilter that enforces a network's `allow` rules.
std::string filter_name(const Cluster& cluster, const Network& network);
std::string filter_xml(const Cluster& cluster, const Network& network);

/// From the original's filter, that of a clone's access network, whose gateway may do what the old one might.
std::string cloned_filter(const std::string& xml, const std::string& name, Ip old_gateway, const Network& access);

bool has_filter(const Connection& connection, const std::string& name);
std::string filter_definition(const Connection& connection, const std::string& name);
/// Running domains follow a changed definition at once.
void define_filter(const Connection& connection, const std::string& name, const std::string& xml);
void remove_filter(const Connection& connection, const std::string& name);

}  // namespace k8slab
