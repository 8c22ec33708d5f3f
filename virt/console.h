#pragma once

#include "virt/connection.h"

namespace k8slab {

/// Connects standard input and output to the domain's serial console, until Ctrl-] or the end of the input.
void attach_console(const Connection& connection, const std::string& domain);

}  // namespace k8slab
