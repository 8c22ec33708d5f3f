#pragma once

#include "cli/commands.h"
#include "snapshots/restore.h"

namespace k8slab {

/// Asks on the terminal before data is destroyed, unless --yes was given. With no terminal it refuses.
Confirm ask_unless_told(const Options& options);

}  // namespace k8slab
