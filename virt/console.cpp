#include "virt/console.h"

#include <termios.h>
#include <unistd.h>

#include <array>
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

struct Session {
  Handle<virStream, virStreamFree> stream;
  bool ended = false;
};

void on_output(virStreamPtr stream, int /*events*/, void* data) {
  std::array<char, 4096> buffer{};
  int count = 0;
  while ((count = virStreamRecv(stream, buffer.data(), buffer.size())) > 0)
    std::fwrite(buffer.data(), 1, count, stdout);
  std::fflush(stdout);
  constexpr int would_block = -2;
  if (count != would_block) static_cast<Session*>(data)->ended = true;
}

void on_input(int /*watch*/, int descriptor, int /*events*/, void* data) {
  auto& session = *static_cast<Session*>(data);
  std::array<char, 1024> buffer{};
  const std::string_view typed(buffer.data(), std::max<ssize_t>(read(descriptor, buffer.data(), buffer.size()), 0));
  const auto keys = typed.substr(0, typed.find(escape_key));
  if (!keys.empty()) virStreamSend(session.stream.get(), keys.data(), keys.size());
  if (typed.empty() || keys.size() < typed.size()) session.ended = true;
}

}  // namespace

void attach_console(const std::string& uri, const std::string& domain) {
  // The event loop must be there before the connection that it serves.
  check(virEventRegisterDefaultImpl(), "start its event loop");
  const Connection connection(uri);
  const auto handle = find_domain(connection, domain);
  Session session{
      Handle<virStream, virStreamFree>(check(virStreamNew(connection.get(), VIR_STREAM_NONBLOCK), "open a stream"))};
  check(virDomainOpenConsole(handle.get(), nullptr, session.stream.get(), VIR_DOMAIN_CONSOLE_FORCE),
        "open the console of " + domain);

  const RawTerminal terminal;
  check(virStreamEventAddCallback(session.stream.get(), VIR_STREAM_EVENT_READABLE, on_output, &session, nullptr),
        "watch the console");
  check(virEventAddHandle(STDIN_FILENO, VIR_EVENT_HANDLE_READABLE, on_input, &session, nullptr), "watch the keyboard");
  // Wakes the loop, so that a signal is noticed.
  virEventAddTimeout(200, [](int /*timer*/, void* /*data*/) {}, nullptr, nullptr);
  while (!session.ended) {
    check_cancelled();
    check(virEventRunDefaultImpl(), "run its event loop");
  }
  virStreamEventRemoveCallback(session.stream.get());
  virStreamAbort(session.stream.get());
}

}  // namespace k8slab
