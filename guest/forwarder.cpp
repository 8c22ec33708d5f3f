#include "guest/forwarder.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <array>
#include <list>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/files.h"
#include "core/log.h"
#include "core/process.h"

namespace k8slab {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Failure = boost::system::error_code;

Tcp::endpoint look_up(asio::io_context& context, const Endpoint& endpoint) {
  Failure failure;
  const auto found = Tcp::resolver(context).resolve(endpoint.host, std::to_string(endpoint.port),
                                                    Tcp::resolver::numeric_service, failure);
  if (failure) throw Error(fmt::format("cannot look up {}: {}", endpoint.host, failure.message()));
  return *found.begin();
}

/// Asio leaves its sockets open in child processes, where they would keep a port taken or a connection from ending.
void keep_from_children(auto& socket) {
  fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
}

constexpr std::size_t relay_buffer_size = 256 * KiB;

/// Asio's own rule writes 64 KiB at a time.
std::size_t all_at_once(const Failure& failure, std::size_t /*written*/) {
  return failure ? 0 : relay_buffer_size;
}

/// One connection, which lives as long as something waits on it.
class Relay : public std::enable_shared_from_this<Relay> {
 public:
  Relay(Tcp::socket client, asio::io_context& context) : sockets_{std::move(client), Tcp::socket(context)} {}

  void start(const Tcp::endpoint& target) {
    sockets_[1].async_connect(target, [self = shared_from_this()](Failure failure) {
      if (failure) return;
      for (const int side : {0, 1}) {
        std::ignore = self->sockets_[side].set_option(Tcp::no_delay(true), failure);
        self->copy_from(side);
      }
    });
    keep_from_children(sockets_[1]);
  }

 private:
  void copy_from(int side) {
    sockets_[side].async_read_some(
        asio::buffer(buffers_[side]), [self = shared_from_this(), side](Failure failure, std::size_t count) {
          // The other direction may have more to say.
          if (failure == asio::error::eof)
            return void(self->sockets_[1 - side].shutdown(Tcp::socket::shutdown_send, failure));
          if (failure) return self->break_off();
          asio::async_write(
              self->sockets_[1 - side], asio::buffer(self->buffers_[side], count), all_at_once,
              [self, side](Failure unsent, std::size_t) { unsent ? self->break_off() : self->copy_from(side); });
        });
  }

  void break_off() {
    Failure ignored;
    for (auto& socket : sockets_) std::ignore = socket.close(ignored);
  }

  std::array<Tcp::socket, 2> sockets_;
  /// Not cleared, so that a quiet connection costs only the pages that it has used.
  std::array<std::array<char, relay_buffer_size>, 2> buffers_;
};

}  // namespace

Listener::Listener(const Endpoint& endpoint) : local_(endpoint) {
  asio::io_context context;
  try {
    Tcp::acceptor acceptor(context, look_up(context, endpoint));
    keep_from_children(acceptor);
    local_.port = acceptor.local_endpoint().port();
    descriptor_ = acceptor.release();
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot listen on {}: {}", endpoint.str(), error.code().message()),
                "Choose another local port or address.");
  }
}

Listener::Listener(int descriptor) : descriptor_(descriptor) {
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

Listener::Listener(Listener&& other) noexcept
    : local_(std::move(other.local_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

Listener::~Listener() {
  if (descriptor_ >= 0) close(descriptor_);
}

class Forwarder::Loop {
 public:
  Loop(const Listener& listener, const Endpoint& target, Strings jump)
      : target_(look_up(context_, target)), jump_(std::move(jump)) {
    // Asio needs the family only to make sockets, and accept(2) makes these.
    acceptor_.assign(Tcp::v6(), fcntl(listener.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (!jump_.empty()) {
      jump_.insert(jump_.begin() + 1, {"-W", target.str()});
      reap();
    }
    accept();
    thread_ = std::jthread([this] { context_.run(); });
  }

  ~Loop() { context_.stop(); }

 private:
  void accept() {
    acceptor_.async_accept([this](Failure failure, Tcp::socket client) {
      if (failure) {
        // With no descriptor left, trying again at once would spin.
        pause_.expires_after(Duration(50));
        return pause_.async_wait([this](Failure) { accept(); });
      }
      keep_from_children(client);
      jump_.empty() ? std::make_shared<Relay>(std::move(client), context_)->start(target_)
                    : hand_to_ssh(client.release());
      accept();
    });
  }

  void hand_to_ssh(int client) {
    try {
      // A node that is still booting refuses connections, which ssh would report each time.
      const File discard("/dev/null", O_WRONLY);
      tunnels_.emplace_back(jump_, Process::Options{client, client, discard.descriptor()});
    } catch (const Error& error) {
      log_debug("cannot forward a connection: " + error.message);
    }
    close(client);
  }

  void reap() {
    tunnels_.remove_if([](Process& ssh) { return ssh.poll().has_value(); });
    reaping_.expires_after(std::chrono::seconds(1));
    reaping_.async_wait([this](Failure) { reap(); });
  }

  asio::io_context context_{1};
  Tcp::acceptor acceptor_{context_};
  asio::steady_timer pause_{context_};
  asio::steady_timer reaping_{context_};
  Tcp::endpoint target_;
  Strings jump_;
  std::list<Process> tunnels_;
  std::jthread thread_;
};

Forwarder::Forwarder(Listener listener, const Endpoint& target, Strings jump)
    : listener_(std::move(listener)), loop_(std::make_unique<Loop>(listener_, target, std::move(jump))) {}

Forwarder::~Forwarder() = default;

void allow_many_connections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace k8slab
