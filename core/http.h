#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/endpoint.h"
#include "core/text.h"
#include "core/units.h"

namespace k8slab {

/// PEM texts for mutual TLS.
struct TlsCredentials {
  std::string ca;
  std::string certificate;
  std::string key;
};

struct HttpResponse {
  long status = 0;
  /// Headers and trailers of the last response in a chain of redirects, with names in lower case.
  std::map<std::string, std::string> headers;
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  std::string header(const std::string& name) const;
};

struct HttpRequest {
  std::string url;
  std::string method = "GET";
  Strings headers;
  std::optional<std::string> body;
  /// In place of `body`, gives it piece by piece, and an empty piece at its end.
  std::function<std::string()> next_piece;
  /// Set for a node's API, which is never reached through a proxy.
  std::optional<TlsCredentials> tls;
  /// For a node whose clock has stood still, and with it the renewal of its certificate.
  bool accepts_expired = false;
  /// PEM certificates that are trusted beside the system's.
  std::string authorities;
  /// Connects here instead, while the URL's host is still the name that the certificate must have.
  std::optional<Endpoint> connect_to;
  /// Leaves the connection open for a later request.
  bool keep_connection = false;
  /// Lets a redirect leave HTTPS; for content whose digest is already known.
  bool allow_downgrade = false;
  /// The limit on the whole exchange. With none, a transfer fails after `longest_stall` without a byte.
  Duration timeout{0};
  std::chrono::seconds longest_stall{30};
  /// Takes the body of a successful response piece by piece, in place of `HttpResponse::body`.
  std::function<void(const HttpResponse&, std::string_view)> on_data;
};

/// Returns any status. Throws `ConnectionError` where another attempt may succeed.
HttpResponse send(const HttpRequest& request);

/// Side by side, which takes one connection to a server with HTTP/2. Once a request has had no answer, no further one
/// is sent; the status of all these is 0.
std::vector<HttpResponse> send_together(const std::vector<HttpRequest>& requests, std::size_t at_once);

std::string url_encode(std::string_view text);
std::string url_decode(std::string_view text);

/// What a link means on the page at `base`.
std::string resolve_url(const std::string& base, const std::string& link);

/// The URL without its password and query, for messages and logs.
std::string printable_url(const std::string& url);

}  // namespace k8slab
