#include "guest/forwarder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstring>
#include <list>

#include "core/error.h"
#include "core/files.h"
#include "core/handle.h"
#include "core/log.h"
#include "core/process.h"

namespace k8slab {
namespace {

Handle<addrinfo, freeaddrinfo> look_up(const Endpoint& endpoint) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found)) {
    throw Error(fmt::format("cannot look up {}: {}", endpoint.host, gai_strerror(error)));
  }
  return Handle<addrinfo, freeaddrinfo>(found);
}

int listen_at(const Endpoint& endpoint) {
  const auto address = look_up(endpoint);
  const int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int on = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listener, address->ai_addr, address->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0) {
    const std::string reason = std::strerror(errno);
    close(listener);
    throw Error(fmt::format("cannot listen on {}: {}", endpoint.str(), reason),
                "Choose another local port or address.");
  }
  return listener;
}

int port_of(int listener) {
  // The port lies at the same place in both families' addresses.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

void copy_until_end(int from, int to) {
  std::array<char, 64 * KiB> buffer{};
  ssize_t count = 0;
  while ((count = recv(from, buffer.data(), buffer.size(), 0)) > 0) {
    if (send(to, buffer.data(), count, MSG_NOSIGNAL) != count) break;
  }
  shutdown(to, SHUT_WR);
}

/// One accepted connection, carried by ssh or by a pair of threads.
class Relay {
 public:
  Relay(int client, const Endpoint& target, Strings jump) : client_(client) {
    if (!jump.empty()) {
      jump.insert(jump.begin() + 1, {"-W", target.str()});
      // A node that is still booting refuses connections, which ssh would report each time.
      const File discard("/dev/null", O_WRONLY);
      ssh_.emplace(jump, Process::Options{client, client, discard.descriptor()});
      return;
    }
    auto address = look_up(target);
    server_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    copier_ = std::jthread([this, address = std::move(address)] {
      if (connect(server_, address->ai_addr, address->ai_addrlen) == 0) {
        const std::jthread back(copy_until_end, server_, client_);
        copy_until_end(client_, server_);
      }
      copied_ = true;
    });
  }
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  ~Relay() {
    for (const int end : {client_, server_}) shutdown(end, SHUT_RDWR);
    if (copier_.joinable()) copier_.join();
    for (const int end : {client_, server_}) close(end);
  }

  bool finished() { return ssh_ ? ssh_->poll().has_value() : copied_.load(); }

 private:
  int client_;
  int server_ = -1;
  std::optional<Process> ssh_;
  std::atomic<bool> copied_ = false;
  std::jthread copier_;
};

}  // namespace

Forwarder::Forwarder(const Endpoint& listen_on, Endpoint target, Strings jump)
    : local_(listen_on), target_(std::move(target)), jump_(std::move(jump)), listener_(listen_at(listen_on)) {
  local_.port = port_of(listener_);
  acceptor_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

Forwarder::~Forwarder() {
  acceptor_.request_stop();
  acceptor_.join();
  close(listener_);
}

void Forwarder::serve(const std::stop_token& stop) const {
  std::list<Relay> relays;
  while (!stop.stop_requested()) {
    pollfd incoming{listener_, POLLIN};
    poll(&incoming, 1, 50);
    relays.remove_if([](Relay& relay) { return relay.finished(); });
    const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0) continue;
    try {
      relays.emplace_back(client, target_, jump_);
    } catch (const Error& error) {
      log_debug("cannot forward a connection: " + error.message);
      close(client);
    }
  }
}

}  // namespace k8slab
