#pragma once

#include <optional>

#include "cluster/outside.h"

namespace k8slab {

/// What `docker login`, `podman login` or `helm registry login` has stored for a repository, such as ghcr.io/team/app.
/// Throws if a file or a helper that may have one cannot be read; the error quotes nothing of it.
std::optional<Login> find_login(const std::string& repository);

/// Gives each registry that the file names without a password the login of this machine.
void look_up_logins(RegistryTrust& trust);

/// The certificates that Podman or Docker were given for the registry.
std::string find_authorities(const std::string& registry);

}  // namespace k8slab
