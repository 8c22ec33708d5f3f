#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "core/text.h"

namespace k8slab {

/// An HTTP server on loopback whose handler sees a request's head and returns raw bytes, so that it can misbehave.
class TestServer {
 public:
  using Handler = std::function<std::string(const std::string& request)>;

  explicit TestServer(Handler handler);
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;
  ~TestServer();

  int port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  Strings requests();

 private:
  void serve();

  Handler handler_;
  int listener_;
  int port_ = 0;
  std::mutex mutex_;
  Strings requests_;
  std::thread thread_;
};

std::string http_response(int status, const std::string& body = {}, const Strings& headers = {});

}  // namespace k8slab
