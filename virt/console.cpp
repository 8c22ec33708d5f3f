#include "virt/console.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>

#include "core/tasks.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

constexpr char escape_key = 0x1d;

class RawTerminal {
 public:
  RawTerminal() : is_terminal_(tcgetattr(STDIN_FILENO, &saved_) == 0) {
    termios raw = saved_;
    cfmakeraw(&raw);
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  }
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal() {
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &saved_);
  }

 private:
  termios saved_{};
  bool is_terminal_;
};

void on_output(virStreamPtr stream, int /*events*/, void* data) {
  std::array<char, 4096> buffer{};
  int count = 0;
  while ((count = virStreamRecv(stream, buffer.data(), buffer.size())) > 0)
    std::fwrite(buffer.data(), 1, count, stdout);
  std::fflush(stdout);
  constexpr int would_block = -2;
  if (count != would_block) *static_cast<std::atomic<bool>*>(data) = true;
}

/// Returns false once the user has left.
bool pass_on_keys(virStreamPtr stream) {
  pollfd keyboard{STDIN_FILENO, POLLIN};
  if (poll(&keyboard, 1, 100) <= 0) return true;
  std::array<char, 1024> buffer{};
  const std::string_view typed(buffer.data(), std::max<ssize_t>(read(STDIN_FILENO, buffer.data(), buffer.size()), 0));
  const auto keys = typed.substr(0, typed.find(escape_key));
  if (!keys.empty()) virStreamSend(stream, keys.data(), keys.size());
  return !typed.empty() && keys.size() == typed.size();
}

}  // namespace

void attach_console(const Connection& connection, const std::string& domain) {
  const auto handle = find_domain(connection, domain);
  const Handle<virStream, virStreamFree> stream(
      check(virStreamNew(connection.get(), VIR_STREAM_NONBLOCK), "open a stream"));
  check(virDomainOpenConsole(handle.get(), nullptr, stream.get(), VIR_DOMAIN_CONSOLE_FORCE),
        "open the console of " + domain);
  const RawTerminal terminal;
  // The event loop may still use it after this function has returned.
  static std::atomic<bool> ended;
  ended = false;
  check(virStreamEventAddCallback(stream.get(), VIR_STREAM_EVENT_READABLE, on_output, &ended, nullptr),
        "watch the console");
  while (!ended && pass_on_keys(stream.get())) check_cancelled();
  virStreamEventRemoveCallback(stream.get());
  virStreamAbort(stream.get());
}

}  // namespace k8slab
