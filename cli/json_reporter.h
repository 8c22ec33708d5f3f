#pragma once

#include <memory>

#include "core/error.h"
#include "core/progress.h"

namespace k8slab {

/// One JSON object a line on stderr, each with `time` and `event`.
std::unique_ptr<Reporter> make_json_reporter();

/// The last such line of a command that has failed.
void print_json_error(const Error& error);

}  // namespace k8slab
