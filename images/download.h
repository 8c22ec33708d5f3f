#pragma once

#include "core/error.h"
#include "core/http.h"
#include "core/progress.h"
#include "images/cache.h"
#include "images/checksums.h"

namespace k8slab {

/// The bytes that arrived are not the ones that were promised.
struct ChecksumMismatch : Error {
  using Error::Error;
};

/// A server answered, with a status that is no success.
struct HttpError : Error {
  HttpError(Error error, HttpResponse answer) : Error(std::move(error)), response(std::move(answer)) {}
  HttpResponse response;
};

/// Sends a GET, again if the connection fails or the server is overloaded. Returns any other answer.
HttpResponse get_with_retries(const HttpRequest& request);

/// The body of a small file.
std::string read_url(const std::string& url);

/// Throws an `HttpError` that says what to do about this status.
void expect_success(const HttpResponse& response, const std::string& url);

/// Downloads into the cache, resuming where an earlier attempt or run stopped. Hold the cache's lock on `name`.
Blob download(const Cache& cache, const std::string& name, HttpRequest request, const std::optional<Checksum>& expected,
              const TransferProgress& progress);

}  // namespace k8slab
