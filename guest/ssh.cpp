#include "guest/ssh.h"

#include <fmt/format.h>
#include <libssh/libssh.h>
#include <poll.h>

#include <array>

#include "core/error.h"
#include "core/handle.h"
#include "core/tasks.h"
#include "core/text.h"

namespace k8slab {
namespace {

using Key = Handle<ssh_key_struct, ssh_key_free>;
using Text = Handle<char, ssh_string_free_char>;

constexpr Bytes kept_output = 4 * MiB;

Key read_private_key(const std::string& text) {
  ssh_key key = nullptr;
  if (ssh_pki_import_privkey_base64(text.c_str(), nullptr, nullptr, nullptr, &key) != SSH_OK) {
    throw Error("cannot read one of the cluster's SSH keys");
  }
  return Key(key);
}

std::string public_line(const Key& key) {
  char* text = nullptr;
  if (ssh_pki_export_pubkey_base64(key.get(), &text) != SSH_OK) throw Error("cannot export an SSH public key");
  return fmt::format("{} {}", ssh_key_type_to_char(ssh_key_type(key.get())), Text(text).get());
}

/// The session never blocks, so that a wait can be cancelled and has a deadline.
class Waiter {
 public:
  Waiter(ssh_session session, Duration timeout, bool is_logged_in)
      : session_(session), timeout_(timeout), is_logged_in_(is_logged_in) {}

  [[noreturn]] void fail() const { throw ConnectionError(fmt::format("SSH: {}", ssh_get_error(session_))); }

  /// `output` is what the command has said so far.
  void pause(std::string_view output = {}) const {
    check_cancelled();
    if (since(start_) > timeout_)
      throw ConnectionError("SSH: no result after " + format_duration(timeout_), "", tail(output));
    // A node that has rebooted may not have closed its connections, and only traffic finds that out.
    if (since(last_sign_) > std::chrono::seconds(5) && is_logged_in_) {
      ssh_send_ignore(session_, "");
      last_sign_ = Clock::now();
    }
    const bool writing = (ssh_get_poll_flags(session_) & SSH_WRITE_PENDING) != 0;
    pollfd socket{ssh_get_fd(session_), static_cast<short>(POLLIN | (writing ? POLLOUT : 0))};
    poll(&socket, 1, 50);
  }

  template <typename Call>
  void complete(const Call& call, int again = SSH_AGAIN) const {
    for (int status = call(); status != SSH_OK; status = call()) {
      if (status != again) fail();
      pause();
    }
  }

 private:
  ssh_session session_;
  Duration timeout_;
  bool is_logged_in_;
  Clock::time_point start_ = Clock::now();
  mutable Clock::time_point last_sign_ = start_;
};

/// Negative until the server has sent it.
int exit_code_of(ssh_channel channel) {
#if LIBSSH_VERSION_INT >= SSH_VERSION_INT(0, 11, 0)
  std::uint32_t code = 0;
  return ssh_channel_get_exit_state(channel, &code, nullptr, nullptr) == SSH_OK ? static_cast<int>(code) : -1;
#else
  return ssh_channel_get_exit_status(channel);
#endif
}

/// Returns whether anything arrived.
bool collect_output(ssh_channel channel, std::string& output) {
  bool received = false;
  std::array<char, 16 * KiB> buffer{};
  for (const int is_stderr : {0, 1}) {
    const int count = ssh_channel_read_nonblocking(channel, buffer.data(), buffer.size(), is_stderr);
    if (count > 0) output.append(buffer.data(), count);
    received = received || count > 0;
  }
  if (output.size() > 2 * kept_output) output.erase(0, output.size() - kept_output);
  return received;
}

}  // namespace

std::string generate_ssh_key() {
  ssh_key generated = nullptr;
  char* text = nullptr;
#if LIBSSH_VERSION_INT >= SSH_VERSION_INT(0, 12, 0)
  const int status = ssh_pki_generate_key(SSH_KEYTYPE_ED25519, nullptr, &generated);
#else
  const int status = ssh_pki_generate(SSH_KEYTYPE_ED25519, 0, &generated);
#endif
  if (status != SSH_OK ||
      ssh_pki_export_privkey_base64(Key(generated).get(), nullptr, nullptr, nullptr, &text) != SSH_OK) {
    throw Error("cannot generate an SSH key");
  }
  return Text(text).get();
}

std::string ssh_public_key_of(const std::string& private_key) {
  return public_line(read_private_key(private_key));
}

SshSession::SshSession(const Endpoint& endpoint, const SshLogin& login, Duration timeout)
    : session_(ssh_new(), ssh_free), is_root_(login.user == "root") {
  ssh_session session = session_.get();
  const bool read_config = false;
  const int no_delay = 1;
  ssh_options_set(session, SSH_OPTIONS_PROCESS_CONFIG, &read_config);
  ssh_options_set(session, SSH_OPTIONS_HOST, endpoint.host.c_str());
  ssh_options_set(session, SSH_OPTIONS_PORT, &endpoint.port);
  ssh_options_set(session, SSH_OPTIONS_USER, login.user.c_str());
  ssh_options_set(session, SSH_OPTIONS_NODELAY, &no_delay);
  ssh_options_set(session, SSH_OPTIONS_HOSTKEYS, "ssh-ed25519");
  ssh_options_set(session, SSH_OPTIONS_KNOWNHOSTS, "/dev/null");
  ssh_options_set(session, SSH_OPTIONS_GLOBAL_KNOWNHOSTS, "/dev/null");
  ssh_set_blocking(session, 0);

  const Waiter waiter(session, timeout, false);
  waiter.complete([&] { return ssh_connect(session); });
  ssh_key presented = nullptr;
  if (ssh_get_server_publickey(session, &presented) != SSH_OK) waiter.fail();
  if (public_line(Key(presented)) != login.host_key) {
    throw ConnectionError("SSH: the server's host key is not the one that k8slab gave the node");
  }
  const Key key = read_private_key(login.private_key);
  waiter.complete([&] { return ssh_userauth_publickey(session, nullptr, key.get()); }, SSH_AUTH_AGAIN);
}

CommandResult SshSession::run(const std::string& command, Duration timeout, const Input& input) {
  ssh_session session = session_.get();
  const Waiter waiter(session, timeout, true);
  const Handle<ssh_channel_struct, ssh_channel_free> owner(ssh_channel_new(session));
  ssh_channel channel = owner.get();
  if (channel == nullptr) waiter.fail();
  waiter.complete([&] { return ssh_channel_open_session(channel); });
  waiter.complete([&] { return ssh_channel_request_exec(channel, command.c_str()); });

  CommandResult result;
  // Once the output has ended, only asking for the status makes libssh read further packets.
  const auto ended = [&] {
    return (ssh_channel_is_eof(channel) != 0 && exit_code_of(channel) >= 0) || ssh_channel_is_closed(channel) != 0 ||
           ssh_is_connected(session) == 0;
  };
  const auto send_input = [&](std::string_view data) {
    while (!data.empty() && !ended()) {
      const int count =
          ssh_channel_write(channel, data.data(), std::min<Bytes>(data.size(), ssh_channel_window_size(channel)));
      if (count > 0) data.remove_prefix(count);
      if (!collect_output(channel, result.output) && count <= 0) waiter.pause(result.output);
    }
  };
  if (input) input(send_input);
  ssh_channel_send_eof(channel);

  while (true) {
    const bool was_over = ended();
    if (collect_output(channel, result.output)) continue;
    if (was_over) break;
    if (!ended()) waiter.pause(result.output);
  }
  result.exit_code = exit_code_of(channel);
  if (result.exit_code < 0)
    throw ConnectionError("SSH: the connection ended before the command did", "", tail(result.output));
  return result;
}

CommandResult SshSession::run_as_root(const Strings& command, Duration timeout, const Input& input) {
  return run((is_root_ ? "" : "sudo -n ") + shell_command(command), timeout, input);
}

}  // namespace k8slab
