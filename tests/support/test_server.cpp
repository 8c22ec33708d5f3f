#include "tests/support/test_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace k8slab {

TestServer::TestServer(Handler handler) : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 16) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  setenv("no_proxy", "127.0.0.1", 1);
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { serve(); });
}

TestServer::~TestServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

Strings TestServer::requests() {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void TestServer::serve() {
  for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) {
    std::string request;
    char letter = 0;
    while (!request.ends_with("\r\n\r\n") && read(client, &letter, 1) == 1) request += letter;
    {
      const std::scoped_lock lock(mutex_);
      requests_.push_back(request);
    }
    const std::string response = handler_(request);
    send(client, response.data(), response.size(), MSG_NOSIGNAL);
    // Closing with a body unread would reset the connection.
    shutdown(client, SHUT_WR);
    while (read(client, &letter, 1) == 1) {
    }
  }
}

std::string http_response(int status, const std::string& body, const Strings& headers) {
  Strings lines{"HTTP/1.1 " + std::to_string(status) + " Status", "Connection: close",
                "Content-Length: " + std::to_string(body.size())};
  lines.insert(lines.end(), headers.begin(), headers.end());
  lines.insert(lines.end(), {"", body});
  return join(lines, "\r\n");
}

}  // namespace k8slab
