#pragma once

#include <string>

// Users paste passwords into URLs without escaping them, so a login need not end before the first slash.

namespace k8slab {

/// The URL without whatever may be a login.
std::string without_login(const std::string& url);

/// What looks like its login holds a slash, a question mark or a hash, which end the host's name for any client.
bool has_unescaped_login(const std::string& url);

/// The same as `without_login` for each URL in a message. A user's name stays in a URI such as qemu+ssh://me@host.
std::string without_logins(std::string text);

}  // namespace k8slab
