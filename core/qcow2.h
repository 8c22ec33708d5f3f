#pragma once

#include <functional>
#include <string>

#include "core/units.h"

namespace k8slab {

/// Whether a file of this length is a qcow2 image whose tables all lead to places within it. QEMU writes data before
/// the entry that points to it, so this holds even after a crash.
bool is_whole_qcow2(Bytes length, const std::function<std::string(Bytes offset, Bytes size)>& read);

}  // namespace k8slab
