#pragma once

#include <map>

#include "core/text.h"

// What lets the cluster through a company's network, and into its registries.

namespace k8slab {

/// A login for a registry.
struct Login {
  /// "USER:PASSWORD" in base64, as HTTP's Basic scheme takes it.
  std::string basic;
  /// In place of a password, a token that is traded for others.
  std::string identity_token;
  /// The file or the helper that it came from, for messages.
  std::string origin;
};

inline constexpr const char* login_in_the_file = "the cluster file";

struct RegistryTrust {
  /// By registry. One that is to be this machine's own is empty until `up` has looked it up.
  std::map<std::string, Login> logins;
  /// PEM certificates, trusted beside the system's.
  Strings authorities;
};

struct Proxy {
  /// Empty for none.
  std::string url;
  /// Those of the file, beside the cluster's own names and subnets.
  Strings exceptions;
};

}  // namespace k8slab
