#include "core/http.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/ssl.h>

#include <array>
#include <mutex>
#include <regex>

#include "core/error.h"
#include "core/files.h"
#include "core/handle.h"
#include "core/log.h"
#include "core/proxy.h"
#include "core/tasks.h"
#include "core/url_login.h"

namespace k8slab {
namespace {

constexpr Bytes largest_body_in_memory = 64 * MiB;

struct Exchange {
  CURL* curl;
  const HttpRequest& request;
  HttpResponse response;
  std::exception_ptr failure;
  std::string piece;
  std::size_t sent_of_piece = 0;

  /// Exceptions must not cross libcurl's frames.
  template <typename Work>
  bool guard(const Work& work) {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  }
};

std::size_t receive_header(char* data, std::size_t /*one*/, std::size_t size, Exchange* exchange) {
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    exchange->response.headers.clear();
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    exchange->response.headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return size;
}

std::size_t receive_body(char* data, std::size_t /*one*/, std::size_t size, Exchange* exchange) {
  const bool taken = exchange->guard([&] {
    auto& response = exchange->response;
    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &response.status);
    if (exchange->request.on_data && response.ok()) return exchange->request.on_data(response, {data, size});
    response.body.append(data, size);
    if (response.body.size() > largest_body_in_memory) {
      throw Error(fmt::format("{} answered with more than {}", printable_url(exchange->request.url),
                              format_size(largest_body_in_memory)));
    }
  });
  return taken ? size : 0;
}

std::size_t send_body(char* data, std::size_t /*one*/, std::size_t size, Exchange* exchange) {
  if (exchange->request.next_piece && exchange->sent_of_piece == exchange->piece.size()) {
    if (!exchange->guard([&] { exchange->piece = exchange->request.next_piece(); })) return CURL_READFUNC_ABORT;
    exchange->sent_of_piece = 0;
  }
  const std::size_t count = exchange->piece.copy(data, size, exchange->sent_of_piece);
  exchange->sent_of_piece += count;
  return count;
}

int abort_if_cancelled(Exchange* exchange, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                       curl_off_t /*unused*/) {
  return exchange->guard(check_cancelled) ? 0 : 1;
}

void set_blob(CURL* curl, CURLoption option, std::string pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  curl_easy_setopt(curl, option, &blob);
}

CURLcode ignore_dates(CURL* /*curl*/, SSL_CTX* context, void* /*unused*/) {
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_NO_CHECK_TIME);
  return CURLE_OK;
}

std::string part_of_url(const std::string& text, CURLUPart part) {
  const Handle<CURLU, curl_url_cleanup> url(curl_url());
  char* found = nullptr;
  curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0);
  curl_url_get(url.get(), part, &found, CURLU_DEFAULT_PORT);
  return found == nullptr ? "" : Handle<char, curl_free>(found).get();
}

void choose_proxy(CURL* curl, const std::string& url) {
  const std::string list = environment("no_proxy").value_or("") + "," + environment("NO_PROXY").value_or("");
  curl_easy_setopt(curl, CURLOPT_NOPROXY,
                   no_proxy_for_curl(list, part_of_url(url, CURLUPART_HOST), part_of_url(url, CURLUPART_PORT)).c_str());
  // libcurl reads this one only in lower case.
  if (const auto proxy = environment("HTTP_PROXY"); proxy && !environment("http_proxy") && url.starts_with("http:"))
    curl_easy_setopt(curl, CURLOPT_PROXY, proxy->c_str());
}

/// libcurl's connections. Those that are `kept` serve later requests, on any thread.
class Connections {
 public:
  explicit Connections(bool is_kept) : is_kept_(is_kept) {
    const std::scoped_lock lock(idle().mutex);
    auto& handles = idle().handles;
    if (!is_kept || handles.empty()) handles.emplace_back(curl_multi_init());
    handle_ = std::move(handles.back());
    handles.pop_back();
    // By default it would close them as soon as it has no transfer.
    curl_multi_setopt(get(), CURLMOPT_MAXCONNECTS, 16L);
  }
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() {
    if (!is_kept_) return;
    const std::scoped_lock lock(idle().mutex);
    idle().handles.push_back(std::move(handle_));
  }

  CURLM* get() const { return handle_.get(); }

  /// Runs its transfers until one has ended.
  std::pair<CURL*, CURLcode> await_any() const {
    for (int count = 0;; curl_multi_poll(get(), nullptr, 0, 100, nullptr)) {
      if (const CURLMcode code = curl_multi_perform(get(), &count); code != CURLM_OK)
        throw Error(curl_multi_strerror(code));
      if (const CURLMsg* ended = curl_multi_info_read(get(), &count)) return {ended->easy_handle, ended->data.result};
    }
  }

 private:
  struct Idle {
    // So that OpenSSL is set up before this, and therefore torn down after it.
    CURLcode set_up = curl_global_init(CURL_GLOBAL_DEFAULT);
    std::mutex mutex;
    std::vector<Handle<CURLM, curl_multi_cleanup>> handles;
  };

  static Idle& idle() {
    static Idle all;
    return all;
  }

  bool is_kept_;
  Handle<CURLM, curl_multi_cleanup> handle_;
};

void configure(CURL* curl, const HttpRequest& request) {
  const bool stay_on_https = request.url.starts_with("https:") && !request.allow_downgrade;
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.method == "HEAD" ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "k8slab/" K8SLAB_VERSION);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, stay_on_https ? "https" : "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, static_cast<long>(256 * KiB));
  // It covers the TLS handshake, and one that is given up only adds to the work of a busy server.
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, std::max<long>(request.timeout.count(), 20'000));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                   request.timeout > Duration(0) ? 0L : static_cast<long>(request.longest_stall.count()));
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  if (request.body) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body->size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body->data());
  }
  if (request.next_piece) curl_easy_setopt(curl, CURLOPT_POST, 1L);
  if (!request.authorities.empty()) {
    char* systems = nullptr;
    curl_easy_getinfo(curl, CURLINFO_CAINFO, &systems);
    set_blob(curl, CURLOPT_CAINFO_BLOB, request.authorities + (systems != nullptr ? read_file(systems) : ""));
  }
  if (request.accepts_expired) curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, ignore_dates);
  if (!request.tls) choose_proxy(curl, request.url);
  if (request.tls) {
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
    set_blob(curl, CURLOPT_CAINFO_BLOB, request.tls->ca);
    set_blob(curl, CURLOPT_SSLCERT_BLOB, request.tls->certificate);
    set_blob(curl, CURLOPT_SSLKEY_BLOB, request.tls->key);
  }
}

/// One request, from when it is handed to libcurl.
class Transfer {
 public:
  Transfer(const Connections& connections, const HttpRequest& request)
      : connections_(connections), curl_(curl_easy_init()), exchange_{curl_.get(), request} {
    log_debug(request.method + " " + printable_url(request.url));
    for (const auto& header : request.headers) {
      if (header.find_first_of("\r\n") != std::string::npos) throw Error("refusing to send a header with a line break");
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    if (request.connect_to) redirection_.reset(curl_slist_append(nullptr, ("::" + request.connect_to->str()).c_str()));
    CURL* curl = curl_.get();
    configure(curl, request);
    curl_easy_setopt(curl, CURLOPT_PIPEWAIT, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, redirection_.get());
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason_.data());
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange_);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange_);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, send_body);
    curl_easy_setopt(curl, CURLOPT_READDATA, &exchange_);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_if_cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &exchange_);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_multi_add_handle(connections.get(), curl);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_multi_remove_handle(connections_.get(), curl_.get()); }

  bool is(CURL* curl) const { return curl == curl_.get(); }

  HttpResponse finish(CURLcode code) {
    if (exchange_.failure) std::rethrow_exception(exchange_.failure);
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &exchange_.response.status);
    // A refusal stands without its body; a registry's 416 promises one that it never sends.
    const bool is_cut_refusal = code == CURLE_PARTIAL_FILE && exchange_.response.status >= 400;
    if (code == CURLE_OK || is_cut_refusal) return std::move(exchange_.response);
    const std::string& url = exchange_.request.url;
    // libcurl's reason would quote the part of the password that it took for the host.
    if (has_unescaped_login(url)) {
      throw Error(fmt::format("{}: {}", printable_url(url), curl_easy_strerror(code)),
                  "Write the special characters of the URL's password as %XX, such as %2F for a slash.");
    }
    // A wait reports each new reason, and this would make every refusal a new one.
    static const std::regex delay(R"( after \d+ ms\b)");
    const std::string reason = reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(code);
    const auto message = fmt::format("{}: {}", printable_url(url), std::regex_replace(reason, delay, ""));
    if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT || code == CURLE_TOO_MANY_REDIRECTS)
      throw Error(message);
    throw ConnectionError(message);
  }

 private:
  const Connections& connections_;
  Handle<curl_slist, curl_slist_free_all> headers_;
  Handle<curl_slist, curl_slist_free_all> redirection_;
  std::array<char, CURL_ERROR_SIZE> reason_{};
  Handle<CURL, curl_easy_cleanup> curl_;
  Exchange exchange_;
};

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpResponse send(const HttpRequest& request) {
  // A node's API is polled, and a handshake for each poll would slow a node that is starting.
  const Connections connections(request.keep_connection);
  Transfer transfer(connections, request);
  return transfer.finish(connections.await_any().second);
}

std::vector<HttpResponse> send_together(const std::vector<HttpRequest>& requests, std::size_t at_once) {
  const Connections connections(true);
  std::vector<HttpResponse> responses(requests.size());
  std::map<std::size_t, Transfer> running;
  for (std::size_t next = 0; next < requests.size() || !running.empty();) {
    for (; next < requests.size() && running.size() < at_once; ++next)
      running.try_emplace(next, connections, requests[next]);
    const auto ending = connections.await_any();
    const auto ended = std::ranges::find_if(running, [&](const auto& it) { return it.second.is(ending.first); });
    try {
      responses[ended->first] = ended->second.finish(ending.second);
    } catch (const ConnectionError& error) {
      log_debug(error.message);
      next = requests.size();
    }
    running.erase(ended);
  }
  return responses;
}

std::string url_encode(std::string_view text) {
  if (text.empty()) return {};
  return Handle<char, curl_free>(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))).get();
}

std::string url_decode(std::string_view text) {
  if (text.empty()) return {};
  return Handle<char, curl_free>(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), nullptr))
      .get();
}

std::string resolve_url(const std::string& base, const std::string& link) {
  const Handle<CURLU, curl_url_cleanup> url(curl_url());
  char* text = nullptr;
  if (curl_url_set(url.get(), CURLUPART_URL, base.c_str(), 0) != CURLUE_OK ||
      curl_url_set(url.get(), CURLUPART_URL, link.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK ||
      curl_url_get(url.get(), CURLUPART_URL, &text, 0) != CURLUE_OK) {
    throw Error(fmt::format("{} has a link that is no URL: \"{}\"", printable_url(base), printable_url(link)));
  }
  return Handle<char, curl_free>(text).get();
}

std::string printable_url(const std::string& url) {
  if (!contains(url, "://")) return url;
  const std::string printable = without_login(url);
  return printable.substr(0, printable.find('?'));
}

}  // namespace k8slab
