#pragma once

#include "virt/connection.h"

namespace k8slab {

/// The pool through which those logs are reached. It exists only meanwhile.
inline constexpr std::string_view domain_log_pool = "k8slab-domain-logs";

/// Removes the logs that libvirt keeps of these domains' QEMU, where the hypervisor allows that. It never fails.
void remove_domain_logs(const Connection& connection, const Strings& domains);

}  // namespace k8slab
