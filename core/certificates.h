#pragma once

#include "core/text.h"

namespace k8slab {

/// Each certificate of a PEM file, written afresh. Keys and other text are left out.
Strings certificates_in(const std::string& pem);

}  // namespace k8slab
