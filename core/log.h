#pragma once

#include <string>

namespace k8slab {

/// Also writes the debug log to stderr.
void log_verbosely();

/// Also appends the debug log to this file.
void log_to_file(const std::string& path);

/// Never pass a secret: the log is kept, and shared in bug reports.
void log_debug(const std::string& message);

}  // namespace k8slab
