#pragma once

#include "virt/connection.h"

namespace k8slab {

/// The nwfilter that enforces a network's `allow` rules.
std::string filter_name(const Cluster& cluster, const Network& network);
std::string filter_xml(const Cluster& cluster, const Network& network);

bool has_filter(const Connection& connection, const std::string& name);
std::string filter_definition(const Connection& connection, const std::string& name);
/// Running domains follow a changed definition at once.
void define_filter(const Connection& connection, const std::string& name, const std::string& xml);
void remove_filter(const Connection& connection, const std::string& name);

}  // namespace k8slab
