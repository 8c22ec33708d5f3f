#pragma once

#include "core/files.h"

namespace k8slab {

enum class Output { junit, logs, report, bundle, snapshot };

/// Call it before the work. Throws if the file cannot be written, or if that would replace anything but an empty file
/// or an earlier output of this kind.
void expect_output(const Path& file, Output kind);
/// The same, where `is_ours` tells an earlier output. `what` ends the sentence "FILE is not ...".
void expect_output(const Path& file, const std::string& what, const std::function<bool(const Path&)>& is_ours);

/// Neither need exist.
bool is_same_file(const Path& one, const Path& other);

}  // namespace k8slab
