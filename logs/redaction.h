#pragma once

#include "bootstrap/secrets.h"

namespace k8slab {

/// The text without the cluster's own secrets, and without whatever looks like a private key or a token.
std::string redacted(std::string text, const Secrets& secrets);

}  // namespace k8slab
