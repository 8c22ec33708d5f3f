#pragma once

#include <memory>
#include <string>

#include "core/endpoint.h"
#include "core/files.h"
#include "core/text.h"

struct ssh_session_struct;

namespace k8slab {

/// An Ed25519 key in OpenSSH's format.
std::string generate_ssh_key();

/// The line for authorized_keys or known_hosts.
std::string ssh_public_key_of(const std::string& private_key);

struct SshLogin {
  std::string user;
  std::string private_key;
  /// The only key that the server may present.
  std::string host_key;
};

struct CommandResult {
  int exit_code = 0;
  /// Standard output and error together; of a long output, its end.
  std::string output;
};

/// A connection to one node, for one thread at a time. The user's SSH configuration and known_hosts play no part.
class SshSession {
 public:
  /// Feeds a command's standard input.
  using Input = std::function<void(const ChunkSink&)>;

  /// Throws `ConnectionError` until the node answers with the right key and lets the user in.
  SshSession(const Endpoint& endpoint, const SshLogin& login, Duration timeout);

  CommandResult run(const std::string& command, Duration timeout, const Input& input = {});
  CommandResult run_as_root(const Strings& command, Duration timeout, const Input& input = {});

 private:
  std::unique_ptr<ssh_session_struct, void (*)(ssh_session_struct*)> session_;
  bool is_root_;
};

}  // namespace k8slab
