#pragma once

#include <string>

namespace k8slab {

enum class KeyType { ecdsa, ed25519, rsa };

struct Subject {
  std::string common_name;
  std::string organisation;
};

/// A certificate and its private key, as PEM.
struct Identity {
  std::string certificate;
  std::string key;
};

/// ECDSA (P-256) and RSA keys come in their traditional PEM forms, which every Kubernetes and Talos release reads.
std::string generate_key(KeyType type);
std::string public_key_of(const std::string& private_key);

/// Certificates last ten years, and start a day early for guests whose clock is behind.
Identity make_authority(const Subject& subject, KeyType type);
Identity issue_client(const Identity& authority, const Subject& subject, KeyType type);

/// `names` are as OpenSSL writes them, such as "DNS:localhost,IP:127.0.0.1".
Identity issue_server(const Identity& authority, const Subject& subject, const std::string& names);

/// A random token of the form abcdef.0123456789abcdef.
std::string generate_token();

}  // namespace k8slab
