#pragma once

#include <optional>

#include "core/text.h"

namespace k8slab {

/// What `docker login`, `podman login` or `helm registry login` has stored.
struct Login {
  /// "USER:PASSWORD" in base64, as HTTP's Basic scheme takes it.
  std::string basic;
  /// In place of a password, a token that is traded for others.
  std::string identity_token;
  /// The file or the helper that it came from, for messages.
  std::string origin;
};

/// The login for a repository, such as ghcr.io/team/app. Throws if a file or a helper that may have one cannot be read;
/// the error quotes nothing of it.
std::optional<Login> find_login(const std::string& repository);

}  // namespace k8slab
