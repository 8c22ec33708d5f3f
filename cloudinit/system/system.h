#pragma once

#include <string>

// An image may be anyone's, so the node itself finds out what it is. Each file here tests for its system, and then
// overrides the functions that any-*.sh describes.

namespace k8slab {

/// Bash functions for whatever manages the network.
std::string network_functions();

/// Bash functions for the packages and the authorities of the distribution's family.
std::string family_functions();

}  // namespace k8slab
