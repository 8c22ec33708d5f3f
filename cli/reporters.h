#pragma once

#include <memory>

#include "core/progress.h"

namespace k8slab {

/// Live lines on a terminal, if they are allowed; otherwise plain lines with the time of day.
std::unique_ptr<Reporter> make_reporter(bool allow_live_lines);

}  // namespace k8slab
