#pragma once

#include "virt/connection.h"

// What a hypervisor can give its guests, beyond what every one can.

namespace k8slab {

bool emulates_tpms(const Connection& connection);
bool has_secure_firmware(const Connection& connection);

/// Why the device cannot be given to a guest; empty if it should work, or libvirt cannot tell.
std::string obstacle_to_passing(const Connection& connection, const HostDevice& device);

/// What libvirt's schema or parser says against a domain's XML; empty if it is valid. Nothing is defined.
std::string schema_faults_in(const Connection& connection, const std::string& xml);

}  // namespace k8slab
