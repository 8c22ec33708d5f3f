#pragma once

#include "core/files.h"

namespace k8slab {

/// Replaces a leading `~` by the home folder.
Path expand_home(std::string_view path);

/// These follow XDG, unless K8SLAB_HOME moves both.
Path cache_folder();
Path state_folder();

}  // namespace k8slab
