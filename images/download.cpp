#include "images/download.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "core/log.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int most_attempts = 5;
constexpr const char* network_hint =
    "Check this machine's connection and proxy variables, or name a mirror under `mirrors` in the cluster file. "
    "With no internet, `k8slab bundle load` takes the downloads from another machine.";

const char* hint_for(long status) {
  if (status == 400) return "The server has refused what the cluster file asks of it.";
  if (status == 404) return "Check the version or the URL in the cluster file, and that any mirror has this file.";
  if (status == 401)
    return "The server wants a login. Write it into the URL with variables, as in https://${user}:${password}@host/.";
  if (status == 429)
    return "The server limits how often it is asked. Try again later, or name a mirror under `mirrors`.";
  return network_hint;
}

HttpResponse with_retries(const std::string& url, const std::function<HttpResponse()>& attempt) {
  Duration pause = 250ms;
  for (int number = 1;; ++number, pause *= 2) {
    Duration asked{0};
    try {
      auto response = attempt();
      const bool overloaded = response.status >= 500 || response.status == 429 || response.status == 408;
      if (!overloaded || number == most_attempts) return response;
      log_debug(fmt::format("{}: HTTP {}; trying again", printable_url(url), response.status));
      asked =
          std::chrono::seconds(std::min<std::uint64_t>(parse_unsigned(response.header("retry-after")).value_or(0), 60));
    } catch (const ConnectionError& error) {
      if (number == most_attempts) throw Error(error.message, network_hint);
      log_debug(error.message + "; trying again");
    }
    sleep_for(std::max(pause, asked));
  }
}

/// Appends what is missing to the file. A server that ignores the range starts it afresh.
HttpResponse continue_download(const Path& partial, HttpRequest request, std::string& validator,
                               const TransferProgress& progress) {
  File file(partial, O_WRONLY | O_CREAT | O_APPEND);
  Bytes size = fs::file_size(partial);
  if (size > 0) request.headers.push_back(fmt::format("Range: bytes={}-", size));
  if (size > 0 && !validator.empty()) request.headers.push_back("If-Range: " + validator);

  std::optional<Bytes> total;
  request.on_data = [&](const HttpResponse& response, std::string_view data) {
    if (!total) {
      if (response.status != 206) file.truncate(size = 0);
      const auto length = parse_unsigned(response.header("content-length"));
      total = length ? size + *length : 0;
      validator = response.header(response.headers.contains("etag") ? "etag" : "last-modified");
    }
    file.write(data);
    progress(size += data.size(), *total);
  };
  auto response = send(request);
  if (response.status == 416) {
    file.truncate(0);
    throw ConnectionError(printable_url(request.url) + ": the server cannot resume the download");
  }
  return response;
}

}  // namespace

HttpResponse get_with_retries(const HttpRequest& request) {
  return with_retries(request.url, [&] { return send(request); });
}

std::string read_url(const std::string& url) {
  auto response = get_with_retries({url});
  expect_success(response, url);
  return std::move(response.body);
}

void expect_success(const HttpResponse& response, const std::string& url) {
  if (response.ok()) return;
  // Such as the Image Factory's, which names the extension that it lacks.
  const bool gives_a_reason = response.status == 400 && response.header("content-type").starts_with("text/plain");
  throw HttpError(Error(fmt::format("{}: HTTP {}", printable_url(url), response.status), hint_for(response.status),
                        gives_a_reason ? tail(response.body.substr(0, 1000), 3) : ""),
                  response);
}

Blob download(const Cache& cache, const std::string& name, HttpRequest request, const std::optional<Checksum>& expected,
              const TransferProgress& progress) {
  const Path partial = cache.partial_path(name);
  request.allow_downgrade = expected.has_value();
  // With no checksum, nothing could tell that an earlier run's half belongs to another file.
  if (!expected) fs::remove(partial);
  const bool resumed = fs::exists(partial);

  std::string validator;
  try {
    expect_success(with_retries(request.url, [&] { return continue_download(partial, request, validator, progress); }),
                   request.url);
  } catch (const Error&) {
    if (fs::exists(partial) && fs::is_empty(partial)) fs::remove(partial);
    throw;
  }

  const std::string digest = hash_file(partial);
  if (!expected) return cache.add(partial, digest);
  const std::string actual =
      expected->algorithm == Algorithm::sha256 ? digest : hash_file(partial, expected->algorithm);
  if (actual == expected->hex) return cache.add(partial, digest);
  fs::remove(partial);
  if (resumed) return download(cache, name, request, expected, progress);
  throw ChecksumMismatch(
      fmt::format("{} has the checksum {}, not {}", printable_url(request.url), actual, expected->hex),
      "Nothing was cached. If the file has changed on purpose, update its sha256, or run `k8slab up "
      "--lock`; otherwise check the mirror or the proxy.");
}

}  // namespace k8slab
